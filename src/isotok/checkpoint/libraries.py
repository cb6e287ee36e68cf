"""The optional libraries that work on a model's weights needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from isotok.extras import require


def library(name: str) -> Any:
    return require(name, extra="models", purpose="Changing a model's weights")


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    """transformers, without its remarks about the trial configs and models that we build."""
    library("torch")
    transformers = library("transformers")
    level = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield transformers
    finally:
        transformers.logging.set_verbosity(level)
