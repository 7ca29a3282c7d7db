"""`whyrisk mcp`: the commands as tools for an assistant."""
