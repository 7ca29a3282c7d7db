"""Scoring a reader on whole calls. Those in `calls/` are model-written, and training never sees them."""
