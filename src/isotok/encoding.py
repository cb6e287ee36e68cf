"""The ids of many texts in one flat array."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, SupportsIndex

from isotok.arguments import integer
from isotok.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Span = tuple[int, int]
# What torch's losses pass over, and so the label of a token that is not learnt.
IGNORED = -100


class _NoSuchRowError(InputError, IndexError):
    """An IndexError too, as Python expects of a sequence."""


def row_index(index: SupportsIndex, size: int, row: str = "row", whole: str = "batch") -> int:
    """`index` counted from the start. `row` and `whole` are the nouns of its error."""
    position = integer("an index", index)
    if not -size <= position < size:
        raise _NoSuchRowError(f"there is no {row} {position}; this {whole} has {size:,} {row}s.")
    return position % size


class Batch:
    """Text `i` has `ids[starts[i] : starts[i + 1]]`, which is also `batch[i]`."""

    __slots__ = ("ids", "starts")

    def __init__(self, ids: "NDArray[np.uint32]", starts: "NDArray[np.int64]") -> None:
        self.ids = ids
        self.starts = starts

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> "NDArray[np.uint32]":
        position = row_index(index, len(self))
        return self.ids[self.starts[position] : self.starts[position + 1]]

    def __iter__(self) -> Iterator["NDArray[np.uint32]"]:
        return (self.ids[start:end] for start, end in pairwise(self.starts.tolist()))

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} texts, {len(self.ids)} ids>"

    def tolist(self) -> list[list[int]]:
        return [row.tolist() for row in self]
