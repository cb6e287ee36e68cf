"""Compiled tokenizers, kept in the user's cache folder for later processes to map."""

from isotok.cache.folder import clear, folder, size

__all__ = ["clear", "folder", "size"]
