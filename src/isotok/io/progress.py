"""How long work tells its caller how far it has come."""

from collections.abc import Callable
from contextlib import suppress
from inspect import signature

from isotok.arguments import wrong_type
from isotok.errors import InputTypeError

# Is told the name of a stage, how much of it is done, and how much there is (0 if unknown).
# `pack.write` has one stage, and its released callback takes only the two numbers.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""


def check_progress(progress: object, names: tuple[str, ...] = ("stage", "done", "total")) -> None:
    wanted = f"a function of ({', '.join(names)})"
    if not callable(progress):
        raise wrong_type("progress", wanted, progress)
    try:
        # Some built-in functions have no signature, and from Python 3.14 one whose annotations
        # name what only a type checker imports has none either.
        with suppress(ValueError, NameError):
            signature(progress, follow_wrapped=False).bind(*names)
    except TypeError:
        raise InputTypeError(
            f"progress must be {wanted}; this one takes other arguments."
        ) from None
