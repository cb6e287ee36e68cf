"""Intervals by a paired bootstrap, and inequality, computed so that a rerun gives the same digits.

Three sentences take 4, 6 and 5 tokens in English and 8, 9 and 13 in Hindi: a ratio of 30 / 15. A
resample draws three of them with replacement, say the first twice and the third, and takes the same
ones in both languages: 29 / 13. The middle 95% of many such ratios is the interval.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from isotok.cost.sentences import Integers

SEED = 0
RESAMPLES = 2000
_WEIGHTS_AT_ONCE = 4_000_000

Floats = NDArray[np.float64]


def resampled_totals(counts: Sequence[Integers]) -> Floats:
    """For each list of counts by sentence, its total in each resample of the sentences.

    The sums are of whole numbers and so exact in any order, and `RandomState` never changes.
    """
    matrix = np.array(counts, dtype=np.float64)
    size = matrix.shape[1]
    random = np.random.RandomState(SEED)
    step = max(1, _WEIGHTS_AT_ONCE // size)
    totals = []
    for start in range(0, RESAMPLES, step):
        weights = [
            np.bincount(random.randint(size, size=size, dtype=np.int64), minlength=size)
            for _ in range(min(step, RESAMPLES - start))
        ]
        totals.append(matrix @ np.array(weights, dtype=np.float64).T)
    return np.hstack(totals)


def ratio_percentiles(
    numerators: Sequence[Floats | Integers], denominators: Floats | Integers, *percents: float
) -> list[list[float | None]]:
    """For each of `numerators`, percentiles of the ratios that exist.

    A tokenizer may give a sentence no tokens at all.
    """
    exists = denominators > 0
    if not exists.any():
        return [[None for _ in percents] for _ in numerators]
    ratios = np.array(numerators).compress(exists, axis=1) / denominators[exists]
    ratios.sort()  # Quicker than the partition that `percentile` would need.
    return list(np.percentile(ratios, percents, axis=1).T.tolist())


def gini(totals: Sequence[int]) -> float:
    """0 where all pay the same; towards 1 where one pays for all."""
    size = len(totals)
    spread = sum((2 * rank - size + 1) * total for rank, total in enumerate(sorted(totals)))
    return spread / (size * sum(totals)) if spread else 0.0
