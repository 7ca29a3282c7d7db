"""The built-in reader of free text: a trained tagger, and rankers over what it marks."""
