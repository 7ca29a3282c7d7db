"""The exact reader: slash commands, and the few other forms that can mean only one thing."""
