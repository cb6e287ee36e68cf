"""isotok's sets of vector kernels, of which it takes the best that the processor runs."""

from typing import Any

PORTABLE = "portable"


def other_sets() -> list[str]:
    """Those that run here besides the default."""
    from isotok import _native

    return _native.kernel_sets()[1:]


def with_set(tokenizer: Any, name: str) -> Any:
    from tests.support.shortcuts import with_shortcuts

    return with_shortcuts(tokenizer, kernels=name)
