"""How many threads a call uses, and what they may share."""

import sys
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from isotok import _native
from isotok.arguments import integer

T = TypeVar("T")


def checked_threads(wanted: int | None) -> int | None:
    """None leaves the choice to the engine, which asks the system only for a large batch."""
    return None if wanted is None else min(integer("threads", wanted, least=1), sys.maxsize)


def thread_count(wanted: int | None) -> int:
    """`wanted`, checked; by default the cores that this process may use."""
    return checked_threads(wanted) or _native.usable_cores()


class OnFirstUse(Generic[T]):
    """`cached_property` without the lock of Python 3.11, which a fork leaves locked for good."""

    def __init__(self, make: Callable[[Any], T]) -> None:
        self._make, self.__doc__ = make, make.__doc__

    def __get__(self, owner: Any, _: object = None) -> T:
        if owner is None:
            return self  # type: ignore[return-value]
        # Reading `vars(owner)` would slow every later look-up of its attributes.
        object.__setattr__(owner, self._make.__name__, made := self._make(owner))
        return made
