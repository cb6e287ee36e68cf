"""What the whole corpus says should follow each of its places.

A model can read only a little of the corpus in a few minutes, and each place tells it one next
token. Counting is free, though. If " في" is followed 20,000 times by 700 different tokens, every
place after it can teach all 700 shares at once.

The counts of longer contexts are mixed with those of shorter ones by absolute discounting.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
Shares = NDArray[np.float64]

_LONGEST_CONTEXT = 3
_DISCOUNT = 0.9


class _Order(NamedTuple):
    """The tokens that follow each context of one length."""

    # For each place, the context that ends there, and the entry of the token after it.
    context: NDArray[np.int32]
    entry: NDArray[np.int32]
    # A context's entries are `starts[context] : starts[context + 1]`.
    starts: Ids
    tokens: NDArray[np.int32]
    counts: NDArray[np.int32]
    totals: Ids


class Forecast(NamedTuple):
    """Entry `i` adds `shares[i]` to the probability of `tokens[i]` after the `rows[i]`th place."""

    rows: Ids
    tokens: Ids
    shares: Shares


class Ngrams:
    def __init__(self, ids: Ids, size: int) -> None:
        """`ids` are all below `size`, and are read as a ring."""
        self.ids = ids
        self.frequencies: Shares = np.bincount(ids, minlength=size) / len(ids)
        self._orders: list[_Order] = []
        context, following = ids.astype(np.int32), np.roll(ids, -1)
        for _ in range(_LONGEST_CONTEXT):
            keys = context.astype(np.int64) * size + following
            pairs, entry, counts = np.unique(keys, return_inverse=True, return_counts=True)
            totals = np.bincount(context)
            starts = np.searchsorted(pairs // size, np.arange(len(totals) + 1))
            entries, tokens, sizes = (a.astype(np.int32) for a in (entry, pairs % size, counts))
            self._orders.append(_Order(context, entries, starts, tokens, sizes, totals))
            context = np.roll(entries, 1)

    def after(self, places: Ids) -> Forecast:
        """A distribution for each place."""
        parts, left = [], np.ones(len(places))
        for order in reversed(self._orders):
            discount = 0 if order is self._orders[0] else _DISCOUNT
            context = order.context[places]
            starts, unit = order.starts[context], left / order.totals[context]
            sizes = order.starts[context + 1] - starts
            rows = np.repeat(np.arange(len(places)), sizes)
            entries = np.arange(len(rows)) + (starts - np.cumsum(sizes) + sizes)[rows]
            shares = (order.counts[entries] - discount) * unit[rows]
            parts.append((rows, order.tokens[entries], shares))
            left = discount * sizes * unit
        return Forecast(*map(np.concatenate, zip(*parts, strict=True)))

    def left_out(self, places: Ids) -> Shares:
        """The probability of the true next token, had its place not been counted."""
        shares = self.frequencies[self.ids[(places + 1) % len(self.ids)]]
        for order in self._orders:
            context, count = order.context[places], order.counts[order.entry[places]] - 1
            kinds = order.starts[context + 1] - order.starts[context] - (count == 0)
            total = order.totals[context] - 1
            mixed = np.maximum(count - _DISCOUNT, 0) + _DISCOUNT * kinds * shares
            shares = np.where(total > 0, mixed / np.maximum(total, 1), shares)
        return shares
