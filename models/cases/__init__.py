"""The cases that a model is asked about, from files and databases."""
