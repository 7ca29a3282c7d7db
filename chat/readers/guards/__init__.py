"""Guards stand after every reader of free text. They see its candidates and the words, and not how it read them."""
