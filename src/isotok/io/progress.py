"""How long work tells its caller how far it has come."""

from collections.abc import Callable

# Is told the name of a stage, how much of it is done, and how much there is (0 if unknown).
# `pack.write` has one stage, and its released callback takes only the two numbers.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""
