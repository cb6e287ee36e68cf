"""The common prefix of texts. Python 3.15 deprecates `os.path.commonprefix`."""

from collections.abc import Sequence
from itertools import takewhile
from operator import eq


def shared_length(*sequences: Sequence[str]) -> int:
    """How many items all of them begin with: 2 for "abc" and "abd"."""
    shortest = min(sequences, key=len)
    return min(sum(takewhile(bool, map(eq, shortest, other))) for other in sequences)
