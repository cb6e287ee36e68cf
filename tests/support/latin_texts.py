"""Mostly ASCII text with a few characters of each kind that compact text treats apart."""

import random

_WORDS = [
    "the", "Tokenizer", "it's", "WE'LL", "x", "1234567", "self._cache", "==", "<b>", "</", "->",
    "unconstitutionally", "qzjxkvwpfbq", "Donaudampfschifffahrt", "e.g.,", "(a)", "#!/usr",
]  # fmt: skip
_BLANKS = [" "] * 12 + ["\n", "\n\n", "\t", "\r\n", " " * 15, " " * 16, "\n" + " " * 17, ""]
# Both ends of each range that has a byte, their neighbours, and some that normalisers change.
_OTHERS = (
    "\0\x01~\x7f\x80\x85\x9f\xa0\xadÉéþÿĀİ\u0301\u200f\u2010’“…\u202f‰▀▁▂ſﬁ中\uffff😀\U0001d7d8"
)


def latin_texts(seed, count, added=()):
    rng = random.Random(seed)

    def text():
        rarity = rng.choice([0, 0.01, 0.05, 0.3])
        others = rng.sample([*_OTHERS, *added], rng.choice([1, 3]))
        parts = []
        for _ in range(rng.choice([0, 1, 4, 12, 40, 300])):
            word = rng.choice(_WORDS)
            if rng.random() < rarity:
                at, other = rng.randint(0, len(word)), rng.choice(others)
                # Half an added token must stay text.
                word = word[:at] + other[: rng.choice([len(other), 3])] + word[at:]
            parts += word, rng.choice(_BLANKS)
        return "".join(parts[: len(parts) - rng.randint(0, 1)])

    return [text() for _ in range(count)]
