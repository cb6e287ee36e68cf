"""Corpora of any size to training shards, and back. See docs/pack.md."""

import os

from isotok.pack.counting import FileCount, count
from isotok.pack.identity import tokenizer_hash
from isotok.pack.manifest import Manifest
from isotok.pack.packing import write
from isotok.pack.reading import Pack
from isotok.pack.windows import Windows

__all__ = ["FileCount", "Manifest", "Pack", "Windows", "count", "open", "tokenizer_hash", "write"]


def open(folder: str | os.PathLike[str]) -> Pack:
    """The documents of a finished pack, by index."""
    return Pack(folder)
