"""Batches of text to ids. A long document is encoded block by block, between safe cuts.

Say "one two three" arrives as "one tw" and "o three", with EOS to go after it:

    batch       encoded        tail     ids
    "one tw"    "one"          " tw"    [one]
    "o three"   " two three"   ""       [ two] [ three] [EOS]

The tail is what follows the last safe cut. It waits, since more text may change its ids.
"""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.arguments import check_type, switch
from isotok.corpus.batches import BLOCK_BYTES, BadRecord, RecordBatch
from isotok.encoding import Batch
from isotok.tokenizer import Tokenizer, core_of

# Text without a cut is encoded in one go, with tens of bytes for each of its characters.
LONGEST_UNCUT = 1 << 23
# Less than this of an unfinished document simply waits for the rest.
_SHORT = 1 << 14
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
        self._longest_uncut = longest_uncut
        # The open document's text since its last cut, and whether there has been a cut.
        self._tail = ""
        self._continues = False

    def encode(self, batches: Iterable[RecordBatch]) -> Iterator[Encoded | Deferred]:
        is_discarding = False
        for batch in self._coalesced(batches):
            texts, bad, drops_open = list(batch.texts), list(batch.bad), batch.drops_open
            if drops_open:
                self._tail, self._continues = "", False
            if is_discarding:
                # The document has been reported already.
                del (bad if drops_open else texts)[:1]
                is_discarding = batch.is_open and not texts
            if self._tail:
                texts[0] = self._tail + texts[0]
            is_open = batch.is_open and not is_discarding
            yield self._encode(batch._replace(texts=texts, is_open=is_open, bad=bad))
            if len(self._tail) > self._longest_uncut:
                self._tail, self._continues, is_discarding = "", False, True
                reason = (
                    f"it has over {self._longest_uncut:,} characters in a row where this tokenizer "
                    "allows no cut, too many to encode in bounded memory"
                )
                bad = [BadRecord(batch.lines, reason)]
                yield self._encode(RecordBatch([], 0, batch.lines, drops_open=True, bad=bad))

    def _coalesced(self, batches: Iterable[RecordBatch]) -> Iterator[RecordBatch]:
        """Lets a tail without a cut double before it is searched again, so time stays linear."""
        held: list[str] = []
        for batch in batches:
            if batch.drops_open:
                held = []
            elif self._tail and batch.is_open and len(batch.texts) == 1:
                length = len(self._tail) + sum(map(len, held)) + len(batch.texts[0])
                if length <= min(2 * len(self._tail), self._longest_uncut):
                    held += batch.texts
                    continue
            if held:
                batch.texts[0], held = "".join([*held, batch.texts[0]]), []
            yield batch

    def _encode(self, batch: RecordBatch) -> Encoded | Deferred:
        """The end of an open text moves from the batch's texts to the tail."""
        texts, is_open, continues = batch.texts, batch.is_open, self._continues
        is_heavy = len(self._tail) > BLOCK_BYTES // 8
        self._tail = ""
        if is_open:
            last = texts.pop()
            cut = self._late_cut(last)
            self._tail = last[cut:]
            is_open = cut > 0
            texts += [last[:cut]] if is_open else []
        if texts:
            self._continues = is_open

        def encode(threads: int) -> Encoded:
            rows = self._tokenizer.encode_batch(
                texts,
                threads=threads,
                parse_special=self._parse_special,
                continues=[True, *[False] * (len(texts) - 1)] if continues and texts else (),
            )
            ids, ends = _wrap(rows, self._before, self._after, continues, is_open)
            return Encoded(ids, ends, batch.drops_open, batch.bad, texts, batch.lines)

        if is_heavy:
            with _one_long_tail_at_a_time:
                return encode(1)
        return encode if sum(map(len, texts)) >= _WORTH_A_THREAD else encode(1)

    def _late_cut(self, text: str) -> int:
        """A safe cut near the end of the text, or 0."""
        reach = _SHORT // 2
        while len(text) > _SHORT and reach < 4 * len(text):
            if cut := self._tokenizer.safe_cut(text, len(text) - reach):
                return cut
            reach *= 4
        return 0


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
