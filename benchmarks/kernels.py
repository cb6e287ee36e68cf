"""isotok's sets of vector kernels, of which it takes the best that the processor runs."""

from typing import Any

PORTABLE = "portable"


def other_sets() -> list[str]:
    """Those that run here besides the default."""
    return [PORTABLE]


def with_set(tokenizer: Any, name: str) -> Any:
    from tests.support.shortcuts import with_shortcuts

    return with_shortcuts(tokenizer, vectors=name != PORTABLE)
