"""What a team shares beside the log: users, conversations, calls and disputes, in SQLite or PostgreSQL."""
