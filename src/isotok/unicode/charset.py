"""Sets of code points, as sorted tuples of the points where membership flips."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

CharSet = tuple[int, ...]

CODE_POINTS = 0x110000
EVERYTHING: CharSet = (0, CODE_POINTS)


def from_ranges(spans: Iterable[tuple[int, int]]) -> CharSet:
    """The set that covers the half-open `spans`."""
    flips: list[int] = []
    for start, stop in sorted(spans):
        if flips and start <= flips[-1]:
            flips[-1] = max(flips[-1], stop)
        else:
            flips += (start, stop)
    return tuple(flips)


def from_text(text: str) -> CharSet:
    return from_ranges((ord(char), ord(char) + 1) for char in text)


def ranges(chars: CharSet) -> Iterator[tuple[int, int]]:
    return zip(chars[::2], chars[1::2], strict=True)


def contains(chars: CharSet, code_point: int) -> bool:
    return bisect_right(chars, code_point) % 2 == 1


def union(*sets: CharSet) -> CharSet:
    return from_ranges(span for chars in sets for span in ranges(chars))


def complement(chars: CharSet) -> CharSet:
    return tuple(sorted({*chars} ^ {*EVERYTHING}))


def intersection(*sets: CharSet) -> CharSet:
    return complement(union(*map(complement, sets)))


def regex_class(chars: CharSet) -> str:
    """The set in the syntax of Python's `re`, whose own classes change with its version."""
    members = (
        f"{re.escape(chr(start))}-{re.escape(chr(stop - 1))}" for start, stop in ranges(chars)
    )
    return f"[{''.join(members)}]"
