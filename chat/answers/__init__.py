"""For each intent, a function from a context and a command to an answer. `routes` lists them."""
