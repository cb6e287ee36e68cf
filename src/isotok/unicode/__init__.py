"""Unicode as the reference libraries see it, frozen by `tools/unicode_probe`.

Tables are read on first use and shared between callers, who must not change them.
"""

from functools import cache
from pathlib import Path
from typing import Any

import orjson

from isotok.unicode.charset import CharSet, ranges

TABLES = Path(__file__).parent / "tables"


@cache
def table(name: str) -> Any:
    return orjson.loads((TABLES / f"{name}.json").read_bytes())


@cache
def char_set(name: str) -> CharSet:
    """The characters that a normaliser or pre-tokenizer step singles out; see docs/unicode.md."""
    return tuple(table("steps")[name])


@cache
def white_space() -> str:
    """Unicode's White_Space, for `str.strip`, which would take more."""
    return "".join(chr(point) for span in ranges(char_set("white_space")) for point in range(*span))


@cache
def lowercase() -> dict[int, str]:
    return _by_code_point(table("lowercase"))


@cache
def decompositions(compatibility: bool) -> dict[int, str]:
    """The full decomposition of each character that has one, except Hangul syllables."""
    if compatibility:
        return decompositions(False) | _by_code_point(table("compatibility"))
    return _by_code_point(table("canonical"))


@cache
def combining_classes() -> dict[int, int]:
    """The sort rank, from 1, of each non-starter that has no canonical decomposition."""
    return {
        ord(mark): rank for rank, marks in enumerate(table("combining"), start=1) for mark in marks
    }


@cache
def compositions() -> dict[str, int]:
    """The primary composite of each pair of characters that has one, except Hangul."""
    return {pair: ord(composite) for pair, composite in table("compositions").items()}


@cache
def grapheme_classes() -> dict[str, CharSet]:
    """The disjoint classes by which the Precompiled normaliser finds graphemes."""
    return {name: tuple(flips) for name, flips in table("graphemes").items()}


@cache
def scripts() -> list[CharSet]:
    """The groups that the UnicodeScripts step keeps together."""
    return [tuple(flips) for flips in table("script_groups")]


def _by_code_point(mapping: dict[str, str]) -> dict[int, str]:
    return dict(zip(map(ord, mapping), mapping.values(), strict=True))
