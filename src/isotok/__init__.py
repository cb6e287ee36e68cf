"""Exact, fast LLM tokenizers for every language."""

import importlib
from types import ModuleType

from isotok.encoding import Batch
from isotok.errors import (
    FormatError,
    InputError,
    InputTypeError,
    IsotokError,
    MissingExtraError,
    SourceError,
    UnsupportedError,
)
from isotok.tokenizer import Tokenizer, load

__version__ = "0.1.0"

__all__ = [
    "Batch",
    "FormatError",
    "InputError",
    "InputTypeError",
    "IsotokError",
    "MissingExtraError",
    "SourceError",
    "Tokenizer",
    "UnsupportedError",
    "load",
]

# Imported on first use, so that a program that only encodes does not wait for them.
_SUBPACKAGES = {
    "adapt",
    "cache",
    "corpus",
    "cost",
    "inspect",
    "morphscore",
    "pack",
    "prune",
    "sarf",
    "train",
    "verify",
}


def __getattr__(name: str) -> ModuleType:
    if name in _SUBPACKAGES:
        return importlib.import_module(f"isotok.{name}")
    raise AttributeError(f"module 'isotok' has no attribute {name!r}")
