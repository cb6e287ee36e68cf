"""Every character as one text, and conversions between texts and sets."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from isotok.unicode.charset import CODE_POINTS, CharSet

Codes = NDArray[np.uint32]

SURROGATES: CharSet = (0xD800, 0xE000)


def codes_of(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def text_of(codes: Codes) -> str:
    return codes.astype(np.uint32).tobytes().decode("utf-32-le")


def set_of(chars: Iterable[str]) -> CharSet:
    member = np.zeros(CODE_POINTS + 2, bool)
    member[codes_of(chars if isinstance(chars, str) else "".join(chars)) + 1] = True
    return tuple(np.flatnonzero(member[1:] != member[:-1]).tolist())


def without(text: str, dropped: str) -> str:
    codes = codes_of(text)
    return text_of(codes[~np.isin(codes, codes_of(dropped), kind="table")])


def in_context(chars: str, before: str, after: str) -> str:
    """Each of `chars` between `before` and `after`, all in one text."""
    rows = np.tile(codes_of(f"{before}?{after}"), (len(chars), 1))
    rows[:, len(before)] = codes_of(chars)
    return text_of(rows)


ALL = text_of(np.delete(np.arange(CODE_POINTS, dtype=np.uint32), slice(*SURROGATES)))
