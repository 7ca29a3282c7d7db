"""Commands: what a turn does, with everything filled in. There is one class for each kind of question or action."""
