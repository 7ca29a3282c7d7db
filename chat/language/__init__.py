"""Words and numbers, before any is taken as a request."""
