"""Causal models: variables with domains, and mechanisms that compute them from their parents."""
