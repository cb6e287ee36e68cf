"""Batches of text to ids. A long document is encoded block by block, between safe cuts."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.arguments import check_type, switch
from isotok.corpus.batches import BLOCK_BYTES, BadRecord, RecordBatch
from isotok.corpus.open_documents import CutBatch, OpenDocument
from isotok.encoding import Batch
from isotok.tokenizer import Tokenizer, core_of

# Text without a cut is encoded in one go, with tens of bytes for each of its characters.
LONGEST_UNCUT = 1 << 23
# For fewer characters than this, a second thread does not pay.
_WORTH_A_THREAD = 1 << 16
_one_long_tail_at_a_time = threading.Lock()


class Encoded(NamedTuple):
    ids: NDArray[np.uint32]
    # Where in `ids` documents end. What follows the last end belongs to an open document.
    ends: NDArray[np.int64]
    # The ids that the open document has had so far are void.
    drops_open: bool
    bad: Sequence[BadRecord]
    # What the ids stand for, and the lines or rows that have been read.
    texts: Sequence[str]
    lines: int
    # For conversations: which of the ids the assistant writes.
    mask: NDArray[np.bool_] | None = None


# The encoding of a batch, which is still to be done. It needs no other's, and takes its threads.
Deferred = Callable[[int], Encoded]


def resolved(step: Encoded | Deferred, threads: int) -> Encoded:
    return step if isinstance(step, Encoded) else step(threads)


def ids_around(tokenizer: Tokenizer, add_special_tokens: bool) -> tuple[list[int], list[int]]:
    """The ids that stand before each document's own, and those after them."""
    check_type("tokenizer", tokenizer, Tokenizer, "what isotok.load returns")
    if not switch("add_special_tokens", add_special_tokens):
        return [], []
    before, after = core_of(tokenizer).skeleton.post_processor.around_text()
    return list(before), list(after)


class Encoder:
    def __init__(
        self,
        tokenizer: Tokenizer,
        before: list[int],
        after: list[int],
        parse_special: bool,
        longest_uncut: float = math.inf,
    ) -> None:
        self._tokenizer = tokenizer
        self._before, self._after = before, after
        self._parse_special = parse_special
        self._open = OpenDocument(tokenizer.safe_cut, longest_uncut)

    def encode(self, batches: Iterable[RecordBatch]) -> Iterator[Encoded | Deferred]:
        return map(self._encode, self._open.carry(batches))

    def _encode(self, cut: CutBatch) -> Encoded | Deferred:
        batch, texts = cut.batch, cut.batch.texts

        def encode(threads: int) -> Encoded:
            rows = self._tokenizer.encode_batch(
                texts,
                threads=threads,
                parse_special=self._parse_special,
                continues=cut.continuing(),
            )
            ids, ends = _wrap(rows, self._before, self._after, cut.continues, batch.is_open)
            return Encoded(ids, ends, batch.drops_open, batch.bad, texts, batch.lines)

        if cut.waited > BLOCK_BYTES // 8:
            with _one_long_tail_at_a_time:
                return encode(1)
        return encode if sum(map(len, texts)) >= _WORTH_A_THREAD else encode(1)


def _wrap(
    batch: Batch, before: list[int], after: list[int], continues: bool, is_open: bool
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The ids with each document wrapped, and where the documents then end."""
    values = np.array(before + after, np.uint32)
    ends = batch.starts[1 : len(batch.starts) - is_open]
    if not len(values):
        return batch.ids, ends
    # A row for each text, a column for each id to add.
    is_after = np.arange(len(values)) >= len(before)
    places = batch.starts[np.arange(len(batch))[:, None] + is_after]
    wanted = np.ones(places.shape, bool)
    if continues:
        wanted[:1] &= is_after
    if is_open:
        wanted[-1] &= ~is_after
    ids = np.insert(batch.ids, places[wanted], np.broadcast_to(values, places.shape)[wanted])
    return ids, ends + wanted.sum(axis=1).cumsum()[: len(ends)]
