"""Strings that know which of their characters the template wrote itself.

Trust is what gets tracked, not its absence: a plain `str` counts as the user's, so an operation
that drops the marks can never make a control token out of a message.
"""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, SupportsIndex

from markupsafe import Markup

from isotok.chat.budget import CURRENT

_BLANK = "\u2592"


class Marked(str):
    """`_mask` has a byte for each character: 1 if it is the template's own."""

    # Markup's methods make new instances without a mask. The underscore hides it from templates.
    _mask = b""

    def __str__(self) -> str:
        return self

    def __getitem__(self, key: SupportsIndex | slice) -> str:
        part = self._mask[key] if self._mask else b""
        return mark(super().__getitem__(key), bytes([part]) if isinstance(part, int) else part)

    def __iter__(self) -> Iterator[str]:
        CURRENT.get().pieces(len(self))
        return map(self.__getitem__, range(len(self)))

    def lstrip(self, chars: str | None = None, /) -> str:
        return self[len(self) - len(super().lstrip(chars)) :]

    def rstrip(self, chars: str | None = None, /) -> str:
        return self[: len(super().rstrip(chars))]

    def strip(self, chars: str | None = None, /) -> str:
        return self.lstrip(chars).rstrip(chars)

    def removeprefix(self, prefix: str, /) -> str:
        return self[len(self) - len(super().removeprefix(prefix)) :]

    def removesuffix(self, suffix: str, /) -> str:
        return self[: len(super().removesuffix(suffix))]

    def split(self, sep: str | None = None, maxsplit: SupportsIndex = -1) -> list[str]:
        return self._locate(super().split(sep, maxsplit), sep)

    def rsplit(self, sep: str | None = None, maxsplit: SupportsIndex = -1) -> list[str]:
        return self._locate(super().rsplit(sep, maxsplit), sep)

    def splitlines(self, keepends: bool = False) -> list[str]:
        lines = self._locate(super().splitlines(True), "")
        bare = super().splitlines(keepends)
        return [line[: len(kept)] for line, kept in zip(lines, bare, strict=True)]

    def partition(self, sep: str, /) -> Any:
        return tuple(self._locate(super().partition(sep), ""))

    def rpartition(self, sep: str, /) -> Any:
        return tuple(self._locate(super().rpartition(sep), ""))

    def _locate(self, parts: Sequence[str], separator: str | None) -> list[str]:
        """`parts` with their marks; between them stood `separator`, or white space for None."""
        CURRENT.get().pieces(len(parts))
        located, position = [], 0
        for part in parts:
            if separator is None:
                position = self.find(part, position)
            located.append(self[position : position + len(part)])
            position += len(part) + len(separator or "")
        return located


class MarkedMarkup(Marked, Markup):  # type: ignore[misc]
    """What the `safe` filter gives: text added to it is escaped, so it must stay Markup."""

    def __str__(self) -> str:
        return mark(str.__str__(self), self._mask)


def mark(text: str, mask: bytes) -> str:
    if 1 not in mask:
        return text
    marked = MarkedMarkup(text) if isinstance(text, Markup) else Marked(str.__str__(text))
    marked._mask = mask
    return marked


def own(text: str) -> str:
    return mark(text, b"\1" * len(text))


def own_matches(pattern: re.Pattern[str], text: str) -> str:
    mask = bytearray(len(text))
    for match in pattern.finditer(text):
        mask[match.start() : match.end()] = b"\1" * len(match[0])
    return mark(text, bytes(mask))


def mask_of(text: str) -> bytes:
    return (isinstance(text, Marked) and text._mask) or bytes(len(text))


def concat(parts: list[str]) -> str:
    CURRENT.get().spend(sum(map(len, parts)))
    return mark("".join(parts), b"".join(map(mask_of, parts)))


def join(separator: str, parts: list[str]) -> str:
    CURRENT.get().pieces(len(parts))
    CURRENT.get().allow(len(separator) * len(parts) + sum(map(len, parts)))
    mask = mask_of(separator).join(map(mask_of, parts))
    return mark(str.join(separator, parts), mask)


def replace(text: str, old: str, new: str, count: int | None = -1) -> str:
    count = -1 if count is None else count
    if old:
        return join(new, text.split(old, count))
    # The empty string is found before each character, and at the end.
    if 0 <= count <= len(text):
        return join(new, ["", *text[: count - 1], text[count - 1 :]]) if count else text
    return join(new, ["", *text, ""])


def find_own(text: str, needle: str) -> Iterator[bool]:
    """For each `needle` in `text`, whether the template wrote all of it."""
    mask = mask_of(text)
    position = text.find(needle)
    while position >= 0:
        yield mask.find(0, position, position + len(needle)) < 0
        position = text.find(needle, position + 1)


def infer_marks(result: str, operation: Callable[..., Any], arguments: Any) -> str:
    """Marks the result of any pure operation, by running it again without the user's characters.

    What comes out the same both times cannot be the user's. If the two results do not line up,
    nothing is marked.
    """
    try:
        again = operation(*_blanked(arguments))
    except Exception:  # Blanks can break an operation in any way that bad text can.
        return result
    if not isinstance(again, str) or len(again) != len(result):
        return result
    # No text that can be encoded holds a surrogate, so a blank equals nothing.
    evidence = str.replace(again, _BLANK, "\ud800")
    return mark(result, bytes(map(operator.eq, str.__str__(result), evidence)))


def _blanked(value: Any) -> Any:
    if isinstance(value, str):
        mask = mask_of(value)
        if 1 in mask:
            pairs = zip(str.__str__(value), mask, strict=True)
            text = "".join([char if is_own else _BLANK for char, is_own in pairs])
        else:
            text = _BLANK * len(value)
        return Markup(text) if isinstance(value, Markup) else text
    if type(value) in (list, tuple):
        return type(value)(map(_blanked, value))
    if type(value) is dict:
        return {_blanked(key): _blanked(item) for key, item in value.items()}
    if value is None or isinstance(value, int | float):
        return value
    raise TypeError("a value that may hide the user's text")
