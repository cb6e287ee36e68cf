"""Counts of pieces that favour those which are spread over the whole text.

A name that stands 27 times in one article counts 9, and a word that stands once in each of 27
articles counts 27. Other text is far likelier to have the second.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from isotok.corpus.passes import Reading, TextFile
from isotok.spec import Spec
from isotok.train.pieces import PieceCounter, Pieces

_PASSAGE_CHARS = 1 << 14
_EXPONENT = 2 / 3
# Merges are counted in whole numbers.
_UNITS = 16


def damped_counts(spec: Spec, files: Sequence[TextFile], reading: Reading) -> Pieces:
    counter, weights = PieceCounter(spec, 1), defaultdict[str, int](int)
    for file in files:
        for block, _ in reading.blocks(file, lambda text, line_start: line_start):
            for passage in _passages(block):
                for piece, count in counter.count_sentences([passage]).items():
                    weights[piece] += round(_UNITS * count**_EXPONENT)
    encoded = [piece.encode() for piece in weights]
    starts = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64)
    text = np.frombuffer(b"".join(encoded), np.uint8)
    return Pieces(text, starts, np.fromiter(weights.values(), np.uint64))


def _passages(text: str) -> Iterator[str]:
    """A word that is cut in two, once in thousands, changes no choice."""
    return (text[start : start + _PASSAGE_CHARS] for start in range(0, len(text), _PASSAGE_CHARS))
