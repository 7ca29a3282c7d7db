"""The chained log of turns: writing it, and checking it."""
