"""One language's sentences as they are measured."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from isotok.compile.normalizers import normalizer
from isotok.compile.pattern.named_sets import with_property
from isotok.parallel.corpus import WHITE_SPACE
from isotok.spec import UnicodeForm
from isotok.unicode.arrays import code_points, mask
from isotok.unicode.charset import from_text

Integers = NDArray[np.int64]

_UNSPACED_SCRIPTS = "han hiragana katakana thai lao khmer myanmar tibetan yi javanese balinese"
_nfc = normalizer([UnicodeForm("NFC")])


class Sentences:
    def __init__(self, texts: Sequence[str], nfc: bool) -> None:
        stripped = [text.strip(WHITE_SPACE) for text in texts]
        composed = [_nfc(text) for text in stripped]
        self.texts = composed if nfc else stripped
        # By row, the NFC form of each sentence that is not in it.
        self.composed = {n: text for n, text in enumerate(composed) if text != self.texts[n]}
        joined = " ".join(self.texts)
        points = code_points(joined)
        is_space, is_unspaced = (chars.take(points) for chars in _masks())
        self.chars = len(joined) - (len(texts) - 1)
        self.utf8 = tuple(map(str.encode, self.texts))
        self.bytes = sum(map(len, self.utf8))
        self.words = 1 + int(np.count_nonzero(is_space[:-1] & ~is_space[1:]))
        self.content_chars = len(joined) - int(np.count_nonzero(is_space))
        self.spaced = 2 * int(np.count_nonzero(is_unspaced)) < self.content_chars


@cache
def _masks() -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """White space, and the scripts that put none between their words."""
    return mask(from_text(WHITE_SPACE)), mask(with_property(*_UNSPACED_SCRIPTS.split()))
