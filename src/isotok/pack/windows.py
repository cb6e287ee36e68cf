"""A pack as training examples of one length.

Texts run on from one window into the next. A conversation stays whole if it fits a window, since
an answer is learnt from its question. With windows of 8, capitals for what has a label, and dots
for padding:

    texts AAAAA BBBBBB CC             AAAAABBB  BBBCC...
    chats aaA bbB ccC ddddddddddDD    aaAbbB..  ccC.....  ddDD....

The first eight ids of d make no window: the mean loss over no label at all is NaN.
"""

from collections.abc import Iterator
from typing import Any, Protocol, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from isotok.encoding import IGNORED, row_index
from isotok.pack.layouts import IDS, MASK


class SpanReader(Protocol):
    def __call__(self, column: int, start: int, end: int) -> NDArray[Any]:
        """A range of all the documents' ids in a row, or of their masks."""


class Windows:
    """`windows[i]` is a dict of `input_ids` and `labels`, as a DataLoader and a model take them."""

    def __init__(
        self, read: SpanReader, tokens: int, length: int, chat_ends: NDArray[np.int64] | None
    ) -> None:
        self.length = length
        self._read, self._tokens = read, tokens
        self._spans = None
        if chat_ends is None:
            # A window's first id is predicted from nothing, so one alone has no label.
            self._count = -(-(tokens - 1) // length) if tokens else 0
        else:
            self._spans = np.fromiter(self._labelled_spans(chat_ends), np.dtype((np.int64, 2)))
            self._count = len(self._spans)

    def _labelled_spans(self, ends: NDArray[np.int64]) -> Iterator[tuple[int, int]]:
        start = 0
        while start < self._tokens:
            reach = start + self.length
            whole = int(ends.searchsorted(reach, "right"))
            end = int(ends[whole - 1]) if whole and ends[whole - 1] > start else reach
            if self._read(MASK, start, end)[1:].any():
                yield start, end
            start = end

    def __repr__(self) -> str:
        return f"<{len(self)} windows of {self.length} ids>"

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: SupportsIndex) -> dict[str, NDArray[np.int64]]:
        number = row_index(index, self._count, "window", "pack")
        if self._spans is None:
            start, end = number * self.length, min((number + 1) * self.length, self._tokens)
        else:
            start, end = self._spans[number].tolist()
        # Padding comes last and has no label, so its id changes nothing in a causal model.
        ids, labels = np.zeros(self.length, np.int64), np.full(self.length, IGNORED, np.int64)
        ids[: end - start] = self._read(IDS, start, end)
        is_labelled = self._spans is None or self._read(MASK, start, end).view(bool)
        np.copyto(labels[: end - start], ids[: end - start], where=is_labelled)
        return {"input_ids": ids, "labels": labels}
