"""The functions that transformers gives a template, and bounded forms of Jinja's own."""

import json
from contextvars import ContextVar
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import utils

from isotok.chat.budget import CURRENT, left_out
from isotok.errors import InputError

# Set by a job whose text must not depend on when it runs.
NOW: ContextVar[datetime | None] = ContextVar("now", default=None)
_USUAL_JSON = json.JSONEncoder(ensure_ascii=False)


def tojson(
    x: Any,
    ensure_ascii: bool = False,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Unlike Jinja's own filter, transformers' does not escape HTML."""
    if not (ensure_ascii or sort_keys) and indent is None and separators is None:
        return _USUAL_JSON.encode(x)
    encoder = json.JSONEncoder(
        ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )
    if indent is None and separators is None:
        return encoder.encode(x)
    # Each item repeats these two, so the text is paid for as it grows.
    CURRENT.get().allow(indent if isinstance(indent, int) else 0)
    return "".join(map(CURRENT.get().made, encoder.iterencode(x)))


def _strftime_now(format: str) -> str:
    # A directive may name a width, which Python caps at this multiple of the format's length.
    CURRENT.get().allow(256 * len(format))
    return (NOW.get() or datetime.now()).strftime(format)


def _raise_exception(message: Any) -> NoReturn:
    raise InputError(
        f"the chat template rejects this conversation: {str(message).rstrip('.')}; change the "
        "messages to suit it, or pass another as chat_template=."
    )


def _lipsum(*args: Any, **kwargs: Any) -> NoReturn:
    raise left_out("`lipsum`")


class Namespace(utils.Namespace):
    """It can grow after it is measured, so only its attributes may be read, one at a time."""

    # Jinja's own class runs Python for each attribute.
    __getattribute__ = object.__getattribute__

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        self.__dict__.update(*args, **kwargs)

    def __repr__(self) -> NoReturn:
        raise left_out("a whole namespace as a value")


class _Dict:
    """The type itself would hand a template `dict.update`, and so a way to change its values."""

    __call__: Any = staticmethod(dict)
    fromkeys = staticmethod(dict.fromkeys)


GLOBALS = {
    # Its own items would not be measured.
    "cycler": lambda *items: utils.Cycler(*CURRENT.get().made(items)),
    "dict": _Dict(),
    "lipsum": _lipsum,
    "namespace": Namespace,
    "raise_exception": _raise_exception,
    "strftime_now": _strftime_now,
}
