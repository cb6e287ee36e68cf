"""The encodings that have a name. They live beside `Encoding`, which pickles them by name."""

from isotok.compat.tiktoken.core import ENCODINGS, Encoding, get_encoding, list_encoding_names
from isotok.compat.tiktoken.openai_public import ENCODING_CONSTRUCTORS

__all__ = ["ENCODINGS", "ENCODING_CONSTRUCTORS", "Encoding", "get_encoding", "list_encoding_names"]
