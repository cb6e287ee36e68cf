"""Every tokenizer format, read into a `Spec` and written from one."""

from isotok.formats.reading import read

__all__ = ["read"]
