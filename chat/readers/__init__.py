"""Readers turn a message into candidate commands, and guards decide which of them may be carried out."""
