"""What every reader yields: a bounded amount of text, whatever the size of a document."""

from collections.abc import Sequence
from typing import NamedTuple

# Input is read this much at a time.
BLOCK_BYTES = 1 << 21


class BadRecord(NamedTuple):
    # The line or the row, counted from 0 at the start of the part that was read.
    line: int
    reason: str


class Chunk(NamedTuple):
    """The next documents. If the previous chunk was open, the first text goes on with its last."""

    texts: list[str]
    # How far reading has come: in stored bytes, and in whole lines or rows.
    position: int
    lines: int
    is_open: bool = False
    # The document that was left open is bad, so the first text starts a new one after all.
    drops_open: bool = False
    bad: Sequence[BadRecord] = ()
