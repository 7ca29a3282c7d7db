"""From a request and the state to commands. This is the only place where "that", "them" and "again" get a meaning."""
