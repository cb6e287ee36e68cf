"""What a tokenizer makes of a corpus."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from isotok.tokenizer import Tokenizer

# The order that Zouhar et al. (2023) found to predict translation quality best.
RENYI_ORDER = 2.5
_WORDS_KEPT = 100_000
_LONGEST_WORD = 50
_DEAREST = 20


@dataclass(frozen=True)
class Word:
    word: str
    count: int
    tokens: int


@dataclass(frozen=True)
class Usage:
    name: str
    chars: int
    words: int
    tokens: int
    unknown: int
    tokens_per_char: float | None
    tokens_per_word: float | None
    used: int
    used_share: float
    entropy: float | None
    renyi_entropy: float | None
    renyi_efficiency: float | None
    renyi_efficiency_of_used: float | None
    dearest_words: list[Word]


class Tally:
    """Its memory does not grow with the corpus: the rarer words are forgotten now and then."""

    def __init__(self, tokenizer: Tokenizer, vocabulary_size: int) -> None:
        self._tokenizer, self._size = tokenizer, vocabulary_size
        self._counts = np.zeros(tokenizer.vocab_size, np.int64)
        self._chars = self._words = 0
        self._by_word: Counter[str] = Counter()
        self._is_in_word = False

    def add(self, text: str) -> None:
        ids = self._tokenizer.encode_batch([text]).ids
        self._counts += np.bincount(ids, minlength=len(self._counts))
        words = text.split()
        self._chars += len(text)
        self._words += len(words) - (self._is_in_word and not text[0].isspace())
        self._is_in_word = not text[-1].isspace()
        self._add_words(word for word in words if len(word) <= _LONGEST_WORD)

    def merge(self, other: "Tally") -> None:
        self._counts += other._counts
        self._chars += other._chars
        self._words += other._words
        self._add_words(other._by_word)

    def _add_words(self, words: Iterable[str]) -> None:
        self._by_word.update(words)
        if len(self._by_word) > 3 * _WORDS_KEPT:
            self._by_word = Counter(dict(self._by_word.most_common(_WORDS_KEPT)))

    def usage(self, name: str) -> Usage:
        tokens, unk_id = int(self._counts.sum()), self._tokenizer.unk_id
        shares = self._counts[self._counts > 0] / max(tokens, 1)
        entropy = renyi = None
        if tokens:
            entropy = abs(float(shares @ np.log2(shares)))
            renyi = abs(math.log2((shares**RENYI_ORDER).sum()) / (1 - RENYI_ORDER))
        return Usage(
            name=name,
            chars=self._chars,
            words=self._words,
            tokens=tokens,
            unknown=0 if unk_id is None else int(self._counts[unk_id]),
            tokens_per_char=_quotient(tokens, self._chars),
            tokens_per_word=_quotient(tokens, self._words),
            used=len(shares),
            used_share=len(shares) / self._size,
            entropy=entropy,
            renyi_entropy=renyi,
            renyi_efficiency=_quotient(renyi, math.log2(self._size)),
            renyi_efficiency_of_used=_quotient(renyi, math.log2(len(shares) or 1)),
            dearest_words=self._dearest(),
        )

    def _dearest(self) -> list[Word]:
        """The words that would save the most if each were one token."""
        if not self._by_word:
            return []
        # After another word, as most words stand. A leading space alone may get a second one.
        lead = next(iter(self._by_word))[0]
        sizes = self._tokenizer.count_batch([f"{lead} {word}" for word in self._by_word])
        sizes -= self._tokenizer.count(lead)
        extra = (sizes - 1) * np.array(list(self._by_word.values()))
        words = list(self._by_word)
        return [
            Word(words[n], self._by_word[words[n]], int(sizes[n]))
            for n in np.argsort(-extra, kind="stable")[:_DEAREST].tolist()
            if extra[n] > 0
        ]


def _quotient(numerator: float | None, denominator: float) -> float | None:
    return numerator / denominator if numerator is not None and denominator else None
