from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isotok.adapt.ngrams import Ngrams

SIZE = 4
CORPORA = st.lists(st.integers(0, SIZE - 1), min_size=1, max_size=40)


def discounted(ids, place, shares, lengths, leave_out=False):
    """Absolute discounting, as its definition reads."""

    def context(end, length):
        return [ids[(end - n) % len(ids)] for n in range(length)]

    for length in lengths:
        counts = Counter(
            ids[(other + 1) % len(ids)]
            for other in range(len(ids))
            if context(other, length) == context(place, length)
            and not (leave_out and other == place)
        )
        if counts:
            own = np.array([max(counts[n] - 0.9, 0) for n in range(SIZE)])
            shares = (own + 0.9 * len(counts) * shares) / counts.total()
    return shares


@given(CORPORA)
def test_the_forecast_is_bigram_shares_under_longer_contexts(ids):
    rows, tokens, shares = Ngrams(np.array(ids), SIZE).after(np.arange(len(ids)))
    table = np.zeros((len(ids), SIZE))
    np.add.at(table, (rows, tokens), shares)
    for place, token in enumerate(ids):
        following = [b for a, b in zip(ids, ids[1:] + ids[:1], strict=True) if a == token]
        bigrams = np.bincount(following, minlength=SIZE) / len(following)
        assert table[place] == pytest.approx(discounted(ids, place, bigrams, (2, 3)))


@given(CORPORA)
def test_leaving_a_place_out_is_counting_without_it(ids):
    ngrams = Ngrams(np.array(ids), SIZE)
    for place, share in enumerate(ngrams.left_out(np.arange(len(ids)))):
        expected = discounted(ids, place, ngrams.frequencies, (1, 2, 3), leave_out=True)
        assert share == pytest.approx(expected[ids[(place + 1) % len(ids)]])
