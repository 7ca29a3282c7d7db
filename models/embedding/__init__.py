"""Sentence embeddings, and the download of the model that computes them."""
