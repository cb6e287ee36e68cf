"""Batches that can be encoded apart. A document that goes on in the next is divided at a safe cut.

Say "one two three" arrives as "one tw" and "o three":

    batch       handed on       tail
    "one tw"    "one"           " tw"
    "o three"   " two three"    ""

The tail is what follows the last safe cut. It waits, since more text may change its ids.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from isotok.corpus.batches import BadRecord, RecordBatch

# Finds a place to divide a text, from an index on.
FindCut = Callable[[str, int], int | None]

# Less than this of an unfinished document simply waits for the rest.
_SHORT = 1 << 14


class CutBatch(NamedTuple):
    # If it is open, its last text ends at a safe cut.
    batch: RecordBatch
    # Whether its first text follows a safe cut, and how much of that text had waited.
    continues: bool
    waited: int

    def continuing(self) -> list[bool]:
        """As `encode_batch` takes it."""
        count = len(self.batch.texts)
        return [True, *[False] * (count - 1)] if self.continues and count else []


class OpenDocument:
    """A document with more than `longest_uncut` characters between two cuts is a bad record."""

    def __init__(self, find_cut: FindCut, longest_uncut: float = math.inf) -> None:
        self._find_cut, self._longest_uncut = find_cut, longest_uncut
        # Its text since its last cut, and whether there has been a cut.
        self._tail = ""
        self._continues = False

    def carry(self, batches: Iterable[RecordBatch]) -> Iterator[CutBatch]:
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
            yield self._cut(batch._replace(texts=texts, is_open=is_open, bad=bad))
            if len(self._tail) > self._longest_uncut:
                self._tail, self._continues, is_discarding = "", False, True
                reason = (
                    f"it has over {self._longest_uncut:,} characters in a row where this tokenizer "
                    "allows no cut, too many to encode in bounded memory"
                )
                bad = [BadRecord(batch.lines, reason)]
                yield self._cut(RecordBatch([], 0, batch.lines, drops_open=True, bad=bad))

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

    def _cut(self, batch: RecordBatch) -> CutBatch:
        """The end of an open text moves from the batch's texts to the tail."""
        texts, is_open, continues = batch.texts, batch.is_open, self._continues
        waited, self._tail = len(self._tail), ""
        if is_open:
            last = texts.pop()
            cut = self._late_cut(last)
            self._tail = last[cut:]
            is_open = cut > 0
            texts += [last[:cut]] if is_open else []
        if texts:
            self._continues = is_open
        return CutBatch(batch._replace(is_open=is_open), continues, waited)

    def _late_cut(self, text: str) -> int:
        """A safe cut near the end of the text, or 0."""
        reach = _SHORT // 2
        while len(text) > _SHORT and reach < 4 * len(text):
            if cut := self._find_cut(text, len(text) - reach):
                return cut
            reach *= 4
        return 0
