"""Texts and id sequences on which tokenizers tend to disagree."""

import random
from collections.abc import Iterator, Sequence

from isotok.spec import Spec

# Each context shows something else of a character: its class beside letters, digits, punctuation
# and white space, whether it joins its own kind, and how it composes or reorders with marks.
_CONTEXTS = "a{0}b {0}{0}1{0}!\n{0}'s  {0} E\u0301{0}\u0323.{0}\u0301"
# The other planes, 70% of all code points, are unassigned or for private use.
_PLANES_IN_USE = (0, 1, 2, 3, 14)
_FEW_CONTEXTS = "a{0}1 {0}!"
_CODE_POINTS_PER_TEXT = 128

_SPACES = (
    *" \t\n\r\x0b\x0c\x1c\x1f\x85\xa0\u1680\u180e\u2003\u2009\u2028\u2029\u202f\u205f\u3000",
    *("  ", "   ", "\r\n", "\n\n", " \n", "\n ", "\t\t", " \r\n\r\n", "\u2581", "\u2581\u2581"),
)
_INVISIBLE = (
    "\x00\x01\x04\x1b\x7f\xad\u034f\u200b\u200c\u200d\u200e\u202e\u2060\ufe0f\ufeff\ufffd"
    "\ue000\uffff\U000e0001\U000f0000\U0010ffff"
)
_MARKS = (
    "\u0300\u0301\u0307\u0308\u0323\u0327\u0338\u0344\u0345\u05b4\u064e\u0651\u0653\u0654\u093c"
    "\u093f\u094d\u09be\u09d7\u0bbe\u0e31\u0e33\u0e48\u0f71\u0f73\u1ab0\u1df6\u20e3\u3099\uff9e"
)
_WORDS = (
    *("'s", "'S", "'t", "'re", "'VE", "'m", "'ll", "'Ll", "'d", "'\u017f", "’s", "n't", " do not"),
    *("the", " the", "Hello", " World", "HTTPServer", "camelCase", "snake_case", "unbelievable"),
    *("0", "12", "123", "1234567", "3.14", "1,000", "٣٤٥", "१२३", "１２", "½", "²", "Ⅷ", "①"),
    *(".", "...", " ,", "!?", "/", "//", "--", "##", "#", "_", "$", "<", ">", "|", "\\", "…", "。"),
    *("<0x41>", "</w>", "Ġ", "İ", "ı", "ß", "ẞ", "ΟΔΟΣ", "ǅ", "ﬁ", "ﷺ", "㍿", "\u212b", "\u212a"),
    *("हिन्दी", "क्षत्रिय", "\u0958", "العربية", "مُحَمَّد", "ภาษาไทย", "น้ำ", "中文", "日本語です", "ｶﾞ"),
    *("한국어", "\u1112\u1161\u11ab", "Привет", "தமிழ்", "বাংলা", "Tiếng Việt", "שָׁלוֹם", "ᏣᎳᎩ"),
    *("😀", "👍🏽", "👩\u200d👩\u200d👧", "🇮🇳", "❤\ufe0f", "𝐀𝐁", "𠀀", "\U000105c0", "\u088f"),
)
_BLOCKS = (
    *((0x20, 0x7E), (0x61, 0x7A), (0x41, 0x5A), (0x30, 0x39), (0xA0, 0x24F), (0x370, 0x52F)),
    *((0x590, 0x6FF), (0x900, 0x97F), (0x980, 0xDFF), (0xE00, 0xE7F), (0xE80, 0x109F)),
    *((0x1100, 0x11FF), (0x1E00, 0x1FFF), (0x2000, 0x2BFF), (0x3000, 0x33FF), (0x4E00, 0x9FFF)),
    *((0xAC00, 0xD7A3), (0xF900, 0xFFFF), (0x10000, 0x1FFFF), (0x1F300, 0x1FAFF)),
)
# Around the lengths at which tokenizers and their caches change method.
_RUN_LENGTHS = (2, 3, 4, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 101, 255, 257)


def code_point_sweep(stride: int = 1) -> list[str]:
    """Every code point but the surrogates in several contexts; or only every `stride`-th one."""
    samples = [
        (_CONTEXTS if n >> 16 in _PLANES_IN_USE else _FEW_CONTEXTS).format(chr(n))
        for n in range(0, 0x110000, stride)
        if not 0xD800 <= n <= 0xDFFF
    ]
    return [
        "".join(samples[start : start + _CODE_POINTS_PER_TEXT])
        for start in range(0, len(samples), _CODE_POINTS_PER_TEXT)
    ]


def generated(seed: int, count: int, spec: Spec) -> list[str]:
    """Short strings of marks, white space, many scripts and the added tokens of `spec`."""
    rng = random.Random(seed)
    # A token with unusual flags gets as many turns as a thousand reserved ones together.
    kinds: dict[tuple[bool, ...], list[str]] = {}
    for token in spec.added_tokens:
        flags = token.special, token.normalized, token.single_word, token.lstrip, token.rstrip
        kinds.setdefault(flags, []).append(token.content)
    added = list(kinds.values())
    return [
        "".join(_fragment(rng, added) for _ in range(rng.choice((1, 2, 3, 4, 6, 8, 12, 24))))
        for _ in range(count)
    ]


def _fragment(rng: random.Random, added: Sequence[Sequence[str]]) -> str:
    kind = rng.random()
    if kind < 0.22:
        return rng.choice(_SPACES) if rng.random() < 0.6 else " "
    if kind < 0.32:
        return rng.choice(_MARKS)
    if kind < 0.37:
        return rng.choice(_INVISIBLE)
    if kind < 0.40:
        return rng.choice(rng.choice((_SPACES, _WORDS, "a0 =-"))) * rng.choice(_RUN_LENGTHS)
    if kind < 0.50 and added:
        token = rng.choice(rng.choice(added))
        return rng.choice((token, token, token, token, token[:-1], token[1:], token.swapcase()))
    if kind < 0.78:
        return rng.choice(_WORDS)
    low, high = rng.choice(_BLOCKS)
    return "".join(chr(rng.randint(low, high)) for _ in range(rng.choice((1, 1, 2, 3, 5, 12))))


def scrambled_ids(
    seed: int, encoded: Sequence[Sequence[int]], ids: Sequence[int]
) -> Iterator[list[int]]:
    """Sequences that no text encodes to: parts of `encoded`, with some of `ids` thrown in."""
    rng = random.Random(seed)
    for row in encoded:
        start = rng.randint(0, len(row))
        part = list(row[start : start + rng.randint(0, 12)])
        for _ in range(rng.randint(0, 3)):
            part.insert(rng.randint(0, len(part)), rng.choice(rng.choice((ids, row or ids))))
        yield part
