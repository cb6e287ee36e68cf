"""The grapheme classes of the Precompiled normaliser.

With a charsmap that maps every first byte to one letter, a grapheme under 6 bytes comes out as one
letter and a longer one as a letter per character. So the length of the output shows the breaks.
A break before a character shows by putting an accent after it: the two shrink to one letter only
where they start a grapheme.
"""

import struct
from functools import cache
from typing import Any

import numpy as np
from tokenizers import normalizers

from isotok.unicode.charset import CharSet

from .sweep import ALL, codes_of, in_context, set_of, text_of, without

ACCENT, ZWJ, PICTURE = "\u0301", "\u200d", "\u00a9"
CONSONANT, LINKER = "\u0915", "\u094d"
JAMO_L, JAMO_V, JAMO_T = "\u1100", "\u1161", "\u11a8"
BLOCK = 4096


@cache
def _normalizer() -> Any:
    """A double-array trie whose keys are all single bytes but the line feed."""
    has_leaf, is_value, offset_shift = 1 << 8, 1 << 31, 10
    children, leaf = 256, 512
    units = [0] * 768
    units[0] = children << offset_shift
    units[leaf] = is_value
    for byte in set(range(1, 256)) - {ord("\n")}:
        units[children ^ byte] = (children ^ byte ^ leaf) << offset_shift | has_leaf | byte
    trie = struct.pack(f"<{len(units)}I", *units)
    return normalizers.Precompiled(struct.pack("<I", len(trie)) + trie + b"x\0")


def _giving(length: int, chars: str, before: str, after: str) -> str:
    """Those of `chars` for which the context comes out `length` letters long."""
    found = []
    for start in range(0, len(chars), BLOCK):
        block = chars[start : start + BLOCK]
        result = _normalizer().normalize_str(in_context(block, before, after + "\n"))
        ends = np.flatnonzero(codes_of(result) == ord("\n"))
        found.append(text_of(codes_of(block)[np.diff(ends, prepend=-1) == length + 1]))
    return "".join(found)


def _unbroken(chars: str, before: str, after: str) -> str:
    """Those of `chars` for which no grapheme starts at the last character of the context."""
    return _giving(len(before) + len(after) + 2, chars, before, after + ACCENT)


def classes() -> dict[str, CharSet]:
    # Line ends separate the probes, so they cannot be probed themselves.
    rest = without(ALL, "\r\n")
    control = _giving(2, rest, "", ACCENT * 2)
    rest = without(rest, control)
    trailing = _giving(1, rest, "a", "")
    prepend = _giving(1, rest, "", "a")
    rest = without(rest, trailing + prepend)
    found = {
        "control": control + "\r\n",
        "prepend": prepend,
        **_trailing_classes(trailing),
        **_hangul_classes(rest),
        "pictographic": _unbroken(rest, "", ZWJ + PICTURE),
        "consonant": _unbroken(rest, "", LINKER + CONSONANT),
    }
    return {name: set_of(chars) for name, chars in found.items()}


def _trailing_classes(trailing: str) -> dict[str, str]:
    zwj = _unbroken(trailing, PICTURE, PICTURE)
    extending = _unbroken(trailing, PICTURE, ZWJ + PICTURE)
    linker = _unbroken(extending, CONSONANT, CONSONANT)
    extend = _unbroken(without(extending, linker + zwj), CONSONANT + LINKER, CONSONANT)
    return {
        "zwj": zwj,
        "linker": linker,
        "extend": extend,
        "plain_extend": without(extending, linker + extend + zwj),
        "spacing_mark": without(trailing, extending + zwj),
    }


def _hangul_classes(chars: str) -> dict[str, str]:
    takes_v, takes_t = _unbroken(chars, "", JAMO_V), _unbroken(chars, "", JAMO_T)
    leading = _unbroken(takes_v, "", JAMO_L)
    syllables = _giving(2, takes_t, JAMO_V, ACCENT)
    vowels, finals = without(takes_v, leading), without(takes_t, takes_v)
    return {
        "l": leading,
        "v": without(vowels, syllables),
        "t": without(finals, syllables),
        "lv": without(syllables, finals),
        "lvt": without(syllables, vowels),
    }
