"""The demos: fitted models, their cases and their dictionaries."""
