"""Learning a CAM from a table."""
