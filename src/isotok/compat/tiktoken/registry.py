"""The encodings that have a name. They live beside `Encoding`, which pickles them by name."""

from isotok.compat.tiktoken.core import ENCODINGS, get_encoding, list_encoding_names

__all__ = ["ENCODINGS", "get_encoding", "list_encoding_names"]
