"""How many threads a call uses."""

import sys

from isotok import _native
from isotok.arguments import integer


def checked_threads(wanted: int | None) -> int | None:
    """None leaves the choice to the engine, which asks the system only for a large batch."""
    return None if wanted is None else min(integer("threads", wanted, least=1), sys.maxsize)


def thread_count(wanted: int | None) -> int:
    """`wanted`, checked; by default the cores that this process may use."""
    return checked_threads(wanted) or _native.usable_cores()
