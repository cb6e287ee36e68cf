"""Tokenizers with some of the engine's shortcuts turned off."""

from isotok import _native
from isotok.core import Core
from isotok.tokenizer import core_of, with_core

_SWITCHES = (
    "compact",
    "interleave",
    "word_rules",
    "cache",
    "vocabulary_cuts",
    "fast_merges",
    "extents",
)

SHORTCUTS = {
    "all": {},
    "none": dict.fromkeys(_SWITCHES, False) | {"block": 2**40, "kernels": "portable"},
    "small blocks": {"block": 1},
}
SHORTCUTS |= {f"no {name}": {name: False} for name in _SWITCHES}
SHORTCUTS |= {name: {"kernels": name} for name in _native.kernel_sets()[1:]}


def with_shortcuts(tok, **settings):
    shortcuts = _native.Shortcuts()
    for name, value in settings.items():
        setattr(shortcuts, name, value)
    core = core_of(tok)
    return with_core(Core(core.compiled, core.compiled.engine(shortcuts), core.lazy_spec))
