"""tiktoken's rank files, and its encodings by name."""
