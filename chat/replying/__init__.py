"""From a turn's answers to its reply."""
