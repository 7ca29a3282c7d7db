"""Thin shells around a `Conversation`, and what they share."""
