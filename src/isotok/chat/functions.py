"""The functions that transformers gives a template, and bounded forms of Jinja's own."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NoReturn

from jinja2.exceptions import SecurityError
from jinja2.sandbox import safe_range
from jinja2.utils import Namespace

from isotok.chat.budget import CURRENT, refusal
from isotok.errors import InputError


def tojson(
    x: Any,
    ensure_ascii: bool = False,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Unlike Jinja's own filter, transformers' does not escape HTML."""
    encoder = json.JSONEncoder(
        ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )
    if indent is None and separators is None:
        return encoder.encode(x)
    budget = CURRENT.get()
    budget.allow(indent if isinstance(indent, int) else 0)
    pieces, size = [], 0
    for piece in encoder.iterencode(x):
        size += len(piece)
        budget.allow(size)
        budget.step()
        pieces.append(piece)
    return "".join(pieces)


def _strftime_now(format: str) -> str:
    # A directive may name a width, which Python caps at this multiple of the format's length.
    CURRENT.get().allow(256 * len(format))
    return datetime.now().strftime(format)


def _raise_exception(message: Any) -> NoReturn:
    CURRENT.get().read(message)
    raise InputError(f"the chat template rejects this conversation: {message}")


def _range(*bounds: int) -> range:
    # Each number of a range is priced as a small one.
    numbers = safe_range(*bounds)
    if max(numbers.start.bit_length(), numbers.stop.bit_length()) > 64:
        raise refusal("makes a range of numbers of more than 64 bits")
    return numbers


class _Dict:
    """Makes dicts, without handing the template the type itself.

    Keys go in a step at a time, since those with equal hashes take quadratic time.
    """

    def __call__(self, source: Any = (), /, **entries: Any) -> dict[Any, Any]:
        pairs = source.items() if isinstance(source, Mapping) else source
        return dict(CURRENT.get().metered(pairs), **entries)

    def fromkeys(self, keys: Any, value: Any = None) -> dict[Any, Any]:
        return dict.fromkeys(CURRENT.get().metered(keys), value)


class _Namespace(Namespace):
    """Takes no private names, through which a template could pose as another kind of object."""

    def __init__(self, source: Any = (), /, **entries: Any) -> None:
        super().__init__()
        for name, value in _Dict()(source, **entries).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        if isinstance(name, str) and name.startswith("_"):
            raise SecurityError(f"the name {name!r} is unsafe in a namespace")
        super().__setitem__(name, value)


GLOBALS = {
    "dict": _Dict(),
    "namespace": _Namespace,
    "raise_exception": _raise_exception,
    "range": _range,
    "strftime_now": _strftime_now,
}
