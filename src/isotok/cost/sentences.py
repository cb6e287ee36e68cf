"""One language's sentences as they are measured, and what of them a tokenizer loses."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.compile.normalizers import normalizer
from isotok.cost.fragments import is_byte_level
from isotok.encoding import Batch
from isotok.parallel.corpus import WHITE_SPACE
from isotok.spec import UnicodeForm
from isotok.tokenizer import Tokenizer
from isotok.unicode import table
from isotok.unicode.arrays import code_points, mask
from isotok.unicode.charset import CODE_POINTS, from_text

Integers = NDArray[np.int64]

_UNSPACED_SCRIPTS = "han hiragana katakana thai lao khmer myanmar tibetan yi javanese balinese"
_nfc = normalizer([UnicodeForm("NFC")])


class Loss(NamedTuple):
    sentences: int = 0
    chars: int = 0
    # The characters lost most often.
    examples: tuple[str, ...] = ()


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
        self._utf8 = "".join(self.texts).encode()
        self.bytes = len(self._utf8)
        self.words = 1 + int(np.count_nonzero(is_space[:-1] & ~is_space[1:]))
        self.content_chars = len(joined) - int(np.count_nonzero(is_space))
        self.spaced = 2 * int(np.count_nonzero(is_unspaced)) < self.content_chars

    def loss(self, tokenizer: Tokenizer, batch: Batch) -> Loss:
        """What does not come back from `batch`, spacing and Unicode composition aside."""
        if self._all_comes_back(tokenizer, batch):
            return Loss()
        # The unknown token is skipped, lest the letters of its name pass for survivors.
        decoded = tokenizer.decode_batch(batch, skip_special_tokens=True)
        rows = [row for row, text in enumerate(self.texts) if decoded[row] != text]
        contents = _contents([self.texts[row] for row in rows])
        returned = _contents([decoded[row] for row in rows])
        # Without its space, a mark may compose with the letter before it.
        composed = (
            (_nfc(ours), _nfc(theirs))
            for ours, theirs in zip(contents, returned, strict=True)
            if ours != theirs
        )
        pairs = [pair for pair in composed if pair[0] != pair[1]]
        if not pairs:
            return Loss()
        points, counts = _missing(*zip(*pairs, strict=True))
        totals = np.bincount(points, weights=counts)
        lost = np.flatnonzero(totals)
        commonest = lost[np.argsort(-totals[lost], kind="stable")[:5]]
        return Loss(len(pairs), int(counts.sum()), tuple(map(chr, commonest)))

    def _all_comes_back(self, tokenizer: Tokenizer, batch: Batch) -> bool:
        """A quick yes for the tokenizers that change nothing, not even spacing."""
        start = batch.ids[: batch.starts[min(2, len(batch))]]
        if tokenizer.decode(start, skip_special_tokens=True) != "".join(self.texts[:2]):
            return False
        specials = tokenizer.special_tokens.values()
        # With no special token to skip, bytes say the same as text and need no decoding.
        if is_byte_level(tokenizer._skeleton()) and (
            not specials or batch.ids.max(initial=0) < min(specials)
        ):
            return tokenizer.decode_bytes(batch.ids) == self._utf8
        return tokenizer.decode(batch.ids, skip_special_tokens=True) == "".join(self.texts)


def _contents(texts: list[str]) -> list[str]:
    joined = "".join(texts)
    for space in WHITE_SPACE:
        if space in joined:
            texts = [text.replace(space, "") for text in texts]
    return texts


def _missing(originals: Sequence[str], results: Sequence[str]) -> tuple[Integers, Integers]:
    """Each character that a result holds fewer times than its original, and how many fewer."""
    keys, counts = _tally(originals)
    kept_keys, kept_counts = _tally(results)
    places = np.searchsorted(keys, kept_keys).clip(max=len(keys) - 1)
    shared = keys[places] == kept_keys
    counts[places[shared]] -= kept_counts[shared]
    return keys[counts > 0] % CODE_POINTS, counts[counts > 0]


def _tally(texts: Sequence[str]) -> tuple[Integers, Integers]:
    """Each distinct (text, character) as one number, in order, and how often it occurs."""
    offsets = np.repeat(np.arange(len(texts)) * CODE_POINTS, [len(text) for text in texts])
    return np.unique(offsets + code_points("".join(texts)), return_counts=True)


@cache
def _masks() -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """White space, and the scripts that put none between their words."""
    scripts = table("regex_scripts")
    unspaced = (scripts["sets"][scripts["oniguruma"][name]] for name in _UNSPACED_SCRIPTS.split())
    return mask(from_text(WHITE_SPACE)), mask(*unspaced)
