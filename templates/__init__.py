"""Jinja packs, and the renderer from records to sentences."""
