"""The optional libraries that work on a model's weights needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

from isotok.extras import require

# Threads that overlapped would each put back what the other had set.
_QUIET = RLock()


def library(name: str) -> Any:
    return require(name, extra="models", purpose="Changing a model's weights")


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    """transformers, without its bars, and its remarks about the trial models that we build."""
    library("torch")
    transformers = library("transformers")
    with _QUIET:
        level = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()
        # disable_progress_bar would also clear the hub's own settings, which cannot be put back.
        hook = transformers.logging.set_tqdm_hook(
            lambda bar, arguments, options: bar(*arguments, **options | {"disable": True})
        )
        try:
            yield transformers
        finally:
            transformers.logging.set_tqdm_hook(hook)
            transformers.logging.set_verbosity(level)
