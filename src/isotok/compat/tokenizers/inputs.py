"""Arguments as tokenizers takes them, with errors of the kinds that it raises."""

from array import array
from collections.abc import Callable
from typing import Any, TypeVar

from isotok.arguments import integer, listed, string, strings, wrong_type
from isotok.errors import InputError, InputTypeError, brief
from isotok.io.files import MAX_ID

T = TypeVar("T")
# A text, or its words if it is pre-tokenized.
Text = str | list[str]


class RangeError(InputError, OverflowError):
    """tokenizers raises OverflowError for a number that its unsigned types cannot hold."""


class SurrogateError(InputError, TypeError):
    """To tokenizers, a str with a lone surrogate is no text."""


def unsigned(name: str, value: object) -> int:
    number = value if type(value) is int else integer(name, value)
    if not 0 <= number <= MAX_ID:
        raise RangeError(f"{name} must be from 0 to {MAX_ID:,}, not {brief(number)}.")
    return number


def id_list(given: Any) -> list[int]:
    """A new list, checked without a loop in Python unless something is wrong."""
    ids = listed("ids", given.tolist() if hasattr(given, "tolist") else given, "a list of ids")
    try:
        return array("I", ids).tolist()
    except (TypeError, OverflowError):
        return [unsigned("Each id", n) for n in ids]


def is_left(direction: str) -> bool:
    if string("direction", direction) not in ("left", "right"):
        raise InputError(f'direction must be "left" or "right", not {direction!r}.')
    return direction == "left"


def checked(name: str, call: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Has tokenizers check the arguments of `name`; its complaint becomes an IsotokError too."""
    try:
        return call(*arguments, **options)
    except TypeError as error:
        raise InputTypeError(f"{name}: {error}") from None
    except OverflowError as error:
        raise RangeError(f"{name}: {error}") from None
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


def words(text: object) -> list[str]:
    return strings("a pre-tokenized text", text, "a list of words")


def sides(batch: object, is_pretokenized: bool) -> tuple[list[Any], list[Any] | None]:
    """The first and the second texts of a batch in which pairs and single texts may mix."""
    items = listed("input", batch, "a list of texts or of pairs")
    if set(map(type, items)) <= {str}:
        return items, None
    firsts, seconds = zip(*(_pair(item, is_pretokenized) for item in items), strict=True)
    return list(firsts), list(seconds)


def _pair(item: Any, is_pretokenized: bool) -> tuple[Any, Any]:
    if isinstance(item, str):
        return item, None
    parts = listed("Each input", item, "a text or a pair of texts")
    if is_pretokenized and (not parts or isinstance(parts[0], str)):
        return parts, None
    if len(parts) != 2 or parts[1] is None:
        wanted = "a text or a pair of two texts (a list of words needs is_pretokenized=True)"
        raise wrong_type("Each input", wanted, item)
    return parts[0], parts[1]
