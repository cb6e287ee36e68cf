"""Checks of what a caller passes. Each error names the argument."""

import operator
import os
from collections.abc import Mapping
from contextlib import suppress
from types import UnionType
from typing import Any

from isotok.errors import LONGEST_NUMBER_BITS, InputError, InputTypeError, brief


def wrong_type(name: str, wanted: str, value: object) -> InputTypeError:
    return InputTypeError(f"{name} must be {wanted}, not {type(value).__name__}.")


def check_type(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    """`wanted` completes the sentence "`name` must be ...", as "a list of strings" does."""
    if not isinstance(value, kind):
        raise wrong_type(name, wanted, value)


def string(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a str", value)
    return value


def path_name(name: str, value: object, wanted: str = "a path") -> str:
    """A path-like object may give bytes, which `Path` does not take."""
    given = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(given, str):
        raise wrong_type(name, wanted, given)
    return given


def integer(name: str, value: Any, least: int | None = None) -> int:
    """NumPy's and torch's integers count too; True and False do not."""
    if isinstance(value, bool):
        raise wrong_type(name, "an integer", value)
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(name, "an integer", value) from None
    if number.bit_length() > LONGEST_NUMBER_BITS:
        raise InputError(f"{name} is {brief(number)}; give a smaller one.")
    if least is not None and number < least:
        raise InputError(f"{name} must be {least} or more, not {number}.")
    return number


def switch(name: str, value: object) -> bool:
    """The truth of `value`. An array has none, and the str "false" would count as true."""
    if value is True or value is False:
        return value
    with suppress(TypeError, ValueError, RuntimeError):
        if not isinstance(value, str):
            return bool(value)
    raise InputTypeError(f"{name} must be True or False, not a {type(value).__name__}.") from None


def listed(name: str, value: Any, wanted: str) -> list[Any]:
    try:
        items = iter(value)
    except TypeError:
        raise wrong_type(name, wanted, value) from None
    if isinstance(value, str | bytes | Mapping):
        raise wrong_type(name, wanted, value)
    return list(items)


def strings(name: str, value: Any, wanted: str) -> list[str]:
    return [string(f"Each of {name}", item) for item in listed(name, value, wanted)]


def has_surrogate(text: str) -> bool:
    try:
        # UTF-8 would be slower, and tell the same.
        text.encode("utf-16")
    except UnicodeEncodeError:
        return True
    return False
