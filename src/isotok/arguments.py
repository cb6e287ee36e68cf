"""Checks of what a caller passes. Each error names the argument."""

import operator
from types import UnionType
from typing import Any

from isotok.errors import InputError, InputTypeError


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


def integer(name: str, value: Any, least: int | None = None) -> int:
    """NumPy's and torch's integers count too; True and False do not."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None:
        raise wrong_type(name, "an integer", value)
    if least is not None and number < least:
        raise InputError(f"{name} must be {least} or more, not {number}.")
    return number


def switch(name: str, value: object) -> bool:
    """The truth of `value`. An array has none, and the str "false" would count as true."""
    if value is True or value is False:
        return value
    try:
        if not isinstance(value, str):
            return bool(value)
    except (TypeError, ValueError, RuntimeError):
        pass
    raise InputTypeError(f"{name} must be True or False, not a {type(value).__name__}.") from None


def listed(name: str, value: Any, wanted: str) -> list[Any]:
    try:
        items = None if isinstance(value, str | bytes | dict) else iter(value)
    except TypeError:
        items = None
    if items is None:
        raise wrong_type(name, wanted, value)
    return list(items)
