"""Choosing each word's stem, with no gold data, by expectation maximisation.

A word is a chain of prefixes, a stem and a chain of suffixes, drawn independently. A stem is as
likely as other words make it: كتاب has many forms, so it wins over ك + تاب, which has few. A
word's own vote is left out, or every word would be its own best stem.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from itertools import count
from math import log

import numpy as np
from numpy.typing import NDArray

from isotok.train.morphemes.affixes import Affixes, Chain

_ROUNDS = 12
_SHORTEST_STEM = 2
# The share of probability that goes to stems which no other word has.
_NEW_STEMS = 0.1
# At full weight, "no affix" is so likely that a stem swallows the affixes that it often has.
_AFFIX_POWER = 0.5
_REPORT_EVERY = 4096


def divide(
    words: Mapping[str, int], affixes: Affixes, report: Callable[[int], None]
) -> dict[str, Chain]:
    """The morphemes of each word that has several. `report` is told of each few words done."""
    if not words:
        return {}
    texts = list(words)
    choices, spelling = _choices(texts, affixes, report)
    owner, starts, ends, prefix, stem, suffix = choices
    # Damped counts: a form says about as much of its stem whether it is common or rare.
    weight = (1 + np.log(np.fromiter(words.values(), np.float64)))[owner]
    belief = 1 / np.bincount(owner)[owner]
    for _ in range(_ROUNDS):
        votes = weight * belief
        total = votes.sum()
        others = np.maximum(_sums(stem, votes) - votes, 0) / total
        affix_odds = (_sums(prefix, votes) * _sums(suffix, votes)) ** _AFFIX_POWER
        odds = affix_odds * (others + _NEW_STEMS * spelling)
        belief = odds / _sums(owner, odds)
    order = np.lexsort((-belief, owner))
    best = order[np.flatnonzero(np.diff(owner[order], prepend=-1))]
    chosen = zip(texts, starts[best].tolist(), ends[best].tolist(), strict=True)
    return {
        word: affixes.morphemes(word, start, end)
        for word, start, end in chosen
        if end - start < len(word)
    }


def _sums(groups: NDArray[np.int32], values: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each value, the sum over its group."""
    return np.bincount(groups, values).astype(np.float64)[groups]


def _choices(
    words: list[str], affixes: Affixes, report: Callable[[int], None]
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """A column for each way to cut each word, and the chance of its stem as random letters."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    fields = array("i")
    for index, word in enumerate(words):
        for start, end in affixes.stems(word, _SHORTEST_STEM):
            parts = numbers[word[:start]], numbers[word[start:end]], numbers[word[end:]]
            fields.extend((index, start, end, *parts))
        if index % _REPORT_EVERY == _REPORT_EVERY - 1:
            report(_REPORT_EVERY)
    choices = np.frombuffer(fields, np.int32).reshape(-1, 6).T

    text = "".join(words)
    surprise = {letter: log(len(text) / n) for letter, n in Counter(text).items()}
    so_far = np.cumsum(np.fromiter(map(surprise.__getitem__, f"{text[0]}{text}"), np.float64))
    offsets = np.cumsum([0, *map(len, words)])[choices[0]]
    return choices, np.exp(so_far[offsets + choices[1]] - so_far[offsets + choices[2]])
