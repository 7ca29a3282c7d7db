"""Pictures: each is described once, as plain data, and drawn only where it is shown."""
