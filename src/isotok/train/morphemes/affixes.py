"""Which affixes a word may have: Arabic's from its grammar, other languages' from the text.

Without "ing", "walking" and "reading" are still words of the text, so "ing" is a suffix. Without
"ng", hardly any word is.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import product

# The affixes on one side of a stem, in reading order.
Chain = tuple[str, ...]

_ARABIC = re.compile("[\u0621-\u064a]+")
_CONJUNCTIONS = ("", "و", "ف")
# Prepositions, the article (which loses its alif after ل) and the future particle.
_PARTICLES = ("", "ب", "ل", "ك", "س", "ال", "ب ال", "ك ال", "ل ل")
_PRONOUNS = ("ه", "ها", "هم", "هما", "هن", "ك", "كم", "نا")
# Endings of gender, number, case and person. Before a pronoun, ة is written ت and ن falls away.
_LAST_ENDINGS = ("", "ة", "ات", "ان", "ون", "ين", "وا", "ا", "ت", "ت ان", "ت ين", "ت ا")
_INNER_ENDINGS = ("", "ت", "ات", "و", "ون")

_LONGEST_AFFIX = 6
_SHORTEST_BASE = 4
# An affix is taken if so many words have it, and so large a share of them is a word without it.
_FEWEST_BASES, _LOWEST_SHARE = 30, 0.3
_MOST_AFFIXES = 16


def _chains(*slots: Iterable[str]) -> list[Chain]:
    return [tuple(" ".join(parts).split()) for parts in product(*slots)]


class Affixes:
    """Chains of prefixes and of suffixes, each under the text that it spells."""

    def __init__(self, prefixes: Iterable[Chain], suffixes: Iterable[Chain]) -> None:
        self.prefixes = {"".join(chain): chain for chain in [(), *prefixes]}
        self.suffixes = {"".join(chain): chain for chain in [(), *suffixes]}
        self._longest = max(map(len, [*self.prefixes, *self.suffixes]))

    def stems(self, word: str, shortest: int) -> Iterator[tuple[int, int]]:
        """Where the stem may start and end. The whole word is always one choice."""
        size = len(word)
        lengths = range(min(self._longest, max(size - shortest, 0)) + 1)
        ends = [size - n for n in lengths if word[size - n :] in self.suffixes]
        for start in lengths:
            if word[:start] in self.prefixes:
                yield from ((start, end) for end in ends if end - start >= min(shortest, size))

    def morphemes(self, word: str, start: int, end: int) -> Chain:
        return (*self.prefixes[word[:start]], word[start:end], *self.suffixes[word[end:]])


def arabic() -> Affixes:
    suffixes = _chains(_INNER_ENDINGS, _PRONOUNS) + _chains(_LAST_ENDINGS)
    return Affixes(_chains(_CONJUNCTIONS, _PARTICLES), suffixes)


def is_arabic(word: str) -> bool:
    return _ARABIC.fullmatch(word) is not None


def discovered(words: Collection[str]) -> Affixes:
    """The beginnings and endings that mostly leave a word behind when they are taken off."""
    suffixes = _productive(set(words))
    prefixes = [prefix[::-1] for prefix in _productive({word[::-1] for word in words})]
    return Affixes([(prefix,) for prefix in prefixes], [(suffix,) for suffix in suffixes])


def _productive(words: set[str]) -> list[str]:
    endings: Counter[str] = Counter()
    detachable: Counter[str] = Counter()
    for word in words:
        for cut in range(max(_SHORTEST_BASE, len(word) - _LONGEST_AFFIX), len(word)):
            endings[word[cut:]] += 1
            if word[:cut] in words:
                detachable[word[cut:]] += 1
    ranked = sorted(detachable.items(), key=lambda item: (-item[1], item[0]))
    enough = (text for text, n in ranked if n >= max(_FEWEST_BASES, _LOWEST_SHARE * endings[text]))
    return list(enough)[:_MOST_AFFIXES]
