"""What every step of a turn works on: requests, commands, the state, and the model with its cases."""
