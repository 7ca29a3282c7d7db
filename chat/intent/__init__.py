"""From text to typed requests: link the mentions first, and classify second."""
