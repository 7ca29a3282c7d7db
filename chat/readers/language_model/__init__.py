"""A language model that the user runs reads free text, and may only write slash commands."""
