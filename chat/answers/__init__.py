"""For each intent, a function from a scene and a request to an answer. `routes` lists them."""
