"""Cutting a failing input down: "we're here" loses halves, then quarters ... and ends as "'re"."""

from collections.abc import Callable
from typing import TypeVar

Input = TypeVar("Input", str, list[int])

# Some mismatches need a long input, where trying every deletion would take hours.
_BUDGET_ITEMS = 20_000_000


def shrink(failing: Input, fails: Callable[[Input], bool]) -> Input:
    """A part of `failing` that still fails, and passes if any one item is removed from it."""
    budget = _BUDGET_ITEMS
    size = len(failing) // 2 or 1
    while budget > 0:
        before = len(failing)
        start = 0
        while start < len(failing) and budget > 0:
            rest = failing[:start] + failing[start + size :]
            budget -= len(rest)
            if fails(rest):
                failing = rest
            else:
                start += size
        if size == 1 and len(failing) == before:
            break
        size = min(size, len(failing)) // 2 or 1
    return failing
