"""Tokenizers with some of the engine's shortcuts turned off."""

from unittest import mock

import isotok
from isotok import _native
from isotok.compile.engine import compile_spec

_SWITCHES = (
    "vectors",
    "interleave",
    "word_rules",
    "cache",
    "vocabulary_cuts",
    "fast_merges",
    "extents",
)

SHORTCUTS = {
    "all": {},
    "none": dict.fromkeys(_SWITCHES, False) | {"chunk": 2**40},
    "small chunks": {"chunk": 1},
} | {f"no {name}": {name: False} for name in _SWITCHES}


def with_shortcuts(tok, **settings):
    shortcuts = _native.Shortcuts()
    for name, value in settings.items():
        setattr(shortcuts, name, value)
    with mock.patch("isotok.tokenizer.compile_spec", lambda spec: compile_spec(spec, shortcuts)):
        return isotok.Tokenizer(tok.spec)
