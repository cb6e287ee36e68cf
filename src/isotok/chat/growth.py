"""The filters and methods that can cost far more than their input, priced before they run."""

import re
from collections.abc import Sized
from typing import Any

from isotok.chat.budget import ITEM_CHARS, refusal

# Copying or comparing this many characters takes about as long as building one in Python.
_SCANNED_PER_CHAR = 1024
# The characters that each unit of a width or count adds.
_PADDING = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes"), 1),
    **dict.fromkeys(("batch", "slice"), ITEM_CHARS),
    "round": 1024,
}
# These may compare their whole argument at each place in the text.
_SEARCHING = {"strip", "lstrip", "rstrip", "trim", "rfind", "rindex", "rsplit", "rpartition"}
# These go through the rest of a word again at each place in it, at so many characters for one.
_REREADING = {"urlize": 8, "wordwrap": 4 * _SCANNED_PER_CHAR}
_GROWING = {
    *_PADDING,
    *_SEARCHING,
    *_REREADING,
    *("decode", "encode", "expandtabs", "format", "indent", "pprint", "replace", "striptags"),
    *("sum", "translate"),
}
_QUADRATIC_CODEC = re.compile("idna|punycode", re.IGNORECASE)
_LONG_RUN = re.compile(r"\s{64,}|\S{64,}")
# A field of either kind of format string, with the part where its width and precision stand.
_FIELD = re.compile(r"%(?:\([^()]*\))?(?P<percent>[-+ #\d.*(]*)|\{[^{}:]*:?(?P<brace>[^{}]*\{?)")


def growth(name: str, subject: Any, arguments: list[Any], size: int) -> int:
    """An upper bound, in characters, on what one call of a filter or method adds or costs.

    It is 0 for those whose result and time are within a small multiple of their input, `size`.
    """
    if name not in _GROWING:
        return 0
    widest = max(map(_extent, arguments), default=0)
    if name in _PADDING:
        return widest * _PADDING[name]
    if name in _SEARCHING:
        return size * widest // _SCANNED_PER_CHAR
    match name:
        case "sum":
            return size * _extent(subject) // _SCANNED_PER_CHAR
        case "pprint":
            return size * 64
        case "decode" | "encode":
            return size * size if _QUADRATIC_CODEC.search(str(arguments)) else 0
        case "replace" if type(subject) is not bytes and not hasattr(subject, "__html__"):
            return 0  # `marked.replace` counts exactly.
    text = subject.decode("latin-1") if isinstance(subject, bytes) else str(subject)
    match name:
        case "format":
            return _formatted_size(text, size - len(text))
        case "indent":
            return (len(str.splitlines(text)) + 1) * widest
        case "expandtabs":
            return text.count("\t") * widest
        case "striptags":
            return text.count("<") * len(text) // _SCANNED_PER_CHAR
        case "translate":
            return (len(text) + 1) * size
        case "replace":
            return len(text) * widest
    reread = sum(len(run) ** 2 for run in _LONG_RUN.findall(text))
    return len(text) * widest + reread // _REREADING[name]


def _extent(value: Any) -> int:
    if isinstance(value, int):
        return abs(value)
    return len(value) if isinstance(value, Sized) else 0


def _formatted_size(pattern: str, argument_size: int) -> int:
    size = 0
    for field in _FIELD.finditer(pattern):
        percent, brace = field["percent"] or "", field["brace"] or ""
        if "*" in percent or "(" in percent or (brace.endswith("{") and ":" in field[0]):
            raise refusal("formats text to a computed width")
        widths = re.findall(r"[1-9]\d*", percent or brace)
        size += argument_size + sum(int(width[:12]) for width in widths)
    return size
