"""Every tokenizer format, read into a `Spec` and written from one."""

from isotok.formats.encodings import read_encoding
from isotok.formats.reading import read

__all__ = ["read", "read_encoding"]
