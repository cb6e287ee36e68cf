"""Strings that know which of their characters are trusted, and so may spell a control token.

A string's provenance has a byte for each character: 1 if the template wrote it or the caller
vouches for it. Say that a user types ` hi<e>`, and `<e>` ends a turn:

    expression                  text        provenance
    content                     ` hi<e>`    000000
    '<e>'                       `<e>`       111
    content + '<e>'             ` hi<e><e>` 000000111
    (content + '<e>') | trim    `hi<e><e>`  00000111

Only the last `<e>` is all ones, so only it becomes a token. Slicing, splitting and joining do to
the provenance what they do to the text. For other operations, `infer_provenance` works it out.

A plain `str` is all zeros, so an operation that drops provenance can never make a control token
out of a message.

For labels, the byte's other bits say whose character it is.
"""

import operator
import re
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Sequence, ValuesView
from functools import reduce
from typing import Any, SupportsIndex

from markupsafe import Markup

from isotok._native import ITEM_CHARS
from isotok.chat.budget import CURRENT

TRUSTED = 1
# Inside `{% generation %}`; from what an assistant says; from what it is given to read.
GENERATED, SAID, GIVEN = 2, 4, 8
_BLANK = "\u2592"
_TRUST_ALONE = bytes(byte & TRUSTED for byte in range(256))
_WITH_BITS = [bytes(byte | bits for byte in range(256)) for bits in range(16)]


class TrackedText(str):
    # The underscore hides it from templates. Markup's methods make instances that lack it.
    __slots__ = ("__weakref__", "_provenance")
    _provenance: bytes

    def __str__(self) -> str:
        return self

    def __getitem__(self, key: SupportsIndex | slice) -> str:
        part = provenance_of(self)[key]
        return with_provenance(
            super().__getitem__(key), bytes([part]) if isinstance(part, int) else part
        )

    def __iter__(self) -> Iterator[str]:
        CURRENT.get().spend(len(self) * ITEM_CHARS)
        yield from map(self.__getitem__, range(len(self)))

    def lstrip(self, chars: str | None = None, /) -> str:
        return self[len(self) - len(super().lstrip(chars)) :]

    def rstrip(self, chars: str | None = None, /) -> str:
        return self[: len(super().rstrip(chars))]

    def strip(self, chars: str | None = None, /) -> str:
        start = len(self) - len(super().lstrip(chars))
        kept = len(super().strip(chars))
        return self if kept == len(self) else self[start : start + kept]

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
        """Gives `parts` their provenance. `separator` stood between them, or None for spaces."""
        CURRENT.get().spend(len(parts) * ITEM_CHARS)
        located, position = [], 0
        for part in parts:
            if separator is None:
                position = self.find(part, position)
            located.append(self[position : position + len(part)])
            position += len(part) + len(separator or "")
        return located


class TrackedMarkup(TrackedText, Markup):  # type: ignore[misc]
    """What the `safe` filter gives: text added to it is escaped, so it must stay Markup."""

    def __str__(self) -> str:
        return with_provenance(str.__str__(self), provenance_of(self))


def with_provenance(text: str, provenance: bytes) -> str:
    if provenance == bytes(len(provenance)):
        return text
    tracked = TrackedMarkup(text) if isinstance(text, Markup) else TrackedText(str.__str__(text))
    tracked._provenance = provenance
    return tracked


def trusted(text: str) -> str:
    return with_provenance(text, b"\1" * len(text))


def trust_matches(pattern: re.Pattern[str], text: str) -> str:
    if not pattern.search(text):
        return text
    provenance = bytearray(len(text))
    for match in pattern.finditer(text):
        provenance[match.start() : match.end()] = b"\1" * len(match[0])
    return with_provenance(text, bytes(provenance))


def provenance_of(text: str) -> bytes:
    return getattr(text, "_provenance", None) or bytes(len(text))


def has_provenance(text: str) -> bool:
    return hasattr(text, "_provenance")


def trust_of(text: str) -> bytes:
    return provenance_of(text).translate(_TRUST_ALONE)


def with_bits(text: str, bits: int) -> str:
    return with_provenance(text, provenance_of(text).translate(_WITH_BITS[bits]))


def concat(parts: Iterable[str | tuple[str, ...]]) -> str:
    return CURRENT.get().concat(parts, TrackedText)


def join(separator: str, items: Iterable[str]) -> str:
    parts = list(items)
    CURRENT.get().allow(len(separator) * len(parts) + sum(map(len, parts)))
    provenance = provenance_of(separator).join(map(provenance_of, parts))
    return with_provenance(str.join(separator, parts), provenance)


def replace(text: str, old: str, new: str, count: int = -1) -> str:
    if old:
        return join(new, text.split(old, count))
    # The empty string is found before each character, and at the end.
    if 0 <= count <= len(text):
        return join(new, ["", *text[: count - 1], text[count - 1 :]]) if count else text
    return join(new, ["", *text, ""])


def tracked_texts(value: Any) -> list[TrackedText]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, (list, tuple, set, ItemsView, KeysView, ValuesView)):
        return [text for item in value if type(item) is not str for text in tracked_texts(item)]
    return [value] if isinstance(value, TrackedText) else []


def find_trusted(text: str, needle: str) -> Iterator[bool]:
    """For each `needle` in `text`, whether all of it is trusted."""
    provenance = trust_of(text)
    position = text.find(needle)
    while position >= 0:
        yield provenance.find(0, position, position + len(needle)) < 0
        position = text.find(needle, position + 1)


def infer_provenance(result: str, operation: Callable[..., Any], arguments: Any) -> str:
    """Runs a pure operation again with the untrusted characters blanked, and compares.

    `'[%s]' % 'hi'` gives `[hi]` and then `[▒▒]`, so its provenance is 1001: what comes out the
    same both times cannot be the user's. If the two results do not line up, nothing is trusted.
    """
    try:
        again = operation(*_blanked(arguments))
    except Exception:  # Blanks can break an operation in any way that bad text can.
        return result
    if not isinstance(again, str) or len(again) != len(result):
        return result
    # No text that can be encoded holds a surrogate, so a blank equals nothing.
    evidence = str.replace(again, _BLANK, "\ud800")
    return with_provenance(result, bytes(map(operator.eq, str.__str__(result), evidence)))


def with_origin(result: str, operand_bytes: set[int]) -> str:
    """Ascribes all that may not be the template's own to everyone whose text went into `result`."""
    bits = reduce(operator.or_, operand_bytes, 0) & ~TRUSTED
    if any(byte & TRUSTED and byte & ~TRUSTED for byte in operand_bytes):
        return with_bits(result, bits)
    return with_provenance(result, provenance_of(result).replace(b"\0", bytes([bits])))


def _blanked(value: Any) -> Any:
    if isinstance(value, str):
        provenance = trust_of(value)
        if 1 in provenance:
            pairs = zip(str.__str__(value), provenance, strict=True)
            text = "".join([char if is_trusted else _BLANK for char, is_trusted in pairs])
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
