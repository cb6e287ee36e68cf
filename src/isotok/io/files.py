"""Reading a tokenizer's files, and the typed fields of those that are JSON."""

import codecs
import json
from pathlib import Path
from typing import Any, TypeVar, get_args

import orjson

from isotok import _native
from isotok.errors import FormatError, brief, unreadable

T = TypeVar("T")

MAX_ID = 2**32 - 1
_LFS_POINTER = b"version https://git-lfs"
_KINDS: dict[type, str] = {
    bool: "true or false",
    int: "a whole number from 0 to 4,294,967,295",
    str: "a string",
    list: "a list",
    dict: "an object",
}


def read_bytes(path: Path, limit: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise unreadable(path, error) from error


def refuse_pointer(path: Path, head: bytes) -> None:
    if head.startswith(_LFS_POINTER):
        raise FormatError(f"{path} is a Git LFS pointer, not the file itself; run `git lfs pull`.")


def read_text(path: Path) -> str:
    """The file's text with its line ends as they are and no BOM."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FormatError(
            f"{path} is not UTF-8 text (byte {error.start:,}); save it as UTF-8 or fetch it again."
        ) from error


def parse_json(data: bytes | str) -> Any:
    return _native.parse_uncollected(orjson.loads, data)


def read_json(path: Path) -> "Fields":
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    try:
        return Fields(parse_json(data), path)
    except orjson.JSONDecodeError as error:
        # Raises where the encoding is the cause, which orjson's message does not make clear.
        read_text(path)
        raise not_json(path, error) from error


def read_settings(path: Path) -> "Fields":
    """JSON as Python writes it, where "no limit" is Infinity (read as None) or 1e30 in full."""
    text = read_text(path)
    try:
        values = json.loads(
            text,
            parse_constant=lambda _: None,
            parse_int=lambda digits: int(digits) if len(digits) < 19 else float(digits),
        )
        # Fails on a lone surrogate, which would otherwise surface only when saving.
        orjson.dumps(values)
    except (ValueError, TypeError, RecursionError) as error:
        raise not_json(path, error) from error
    return Fields(values, path)


def not_json(path: Path, error: Exception) -> FormatError:
    return FormatError(
        f"{path} is not valid JSON ({error}); it is cut short or damaged, so repair it or fetch "
        "it again."
    )


def is_id(value: object) -> bool:
    return type(value) is int and 0 <= value <= MAX_ID


class Fields:
    """A JSON object whose accessors name the file and the place when a value is wrong."""

    def __init__(self, values: object, path: Path, place: str = "") -> None:
        self.path = path
        self.place = place
        if not isinstance(values, dict):
            raise self.error(f"must be an object, not {brief(values)}")
        self.values: dict[str, Any] = values

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def where(self, key: str = "") -> str:
        return f"{self.path}: {self._inner(key) or 'the top level'}"

    def error(self, problem: str, key: str = "") -> FormatError:
        return FormatError(f"{self.where(key)} {problem}; repair the file or fetch it again.")

    def need(self, key: str, kind: type[T]) -> T:
        value: T | None = self.values.get(key)
        if value is None:
            raise self.error("is missing", key)
        if not isinstance(value, kind) or (kind is int and not is_id(value)):
            raise self.error(f"must be {_KINDS[kind]}, not {brief(value)}", key)
        return value

    def optional(self, key: str, kind: type[T]) -> T | None:
        return self.need(key, kind) if key in self else None

    def get(self, key: str, default: T) -> T:
        value: T = self.values.get(key, default)
        if type(value) is type(default) is bool:  # Gemma has 60,000 of these.
            return value
        return self.need(key, type(default)) if key in self else default

    def char(self, key: str) -> str:
        value = self.need(key, str)
        if len(value) != 1:
            raise self.error(f"must be one character, not {brief(value)}", key)
        return value

    def choice(self, key: str, literal: Any, default: str | None = None) -> Any:
        """One of the strings of a `Literal` type."""
        value = self.need(key, str) if default is None else self.get(key, default)
        if value not in get_args(literal):
            options = ", ".join(get_args(literal))
            raise self.error(f"must be one of {options}, not {brief(value)}", key)
        return value

    def child(self, key: str) -> "Fields":
        return Fields(self.need(key, dict), self.path, self._inner(key))

    def children(self, key: str) -> list["Fields"]:
        place = self._inner(key)
        items = self.need(key, list)
        return [Fields(item, self.path, f"{place}[{n}]") for n, item in enumerate(items)]

    def _inner(self, key: str) -> str:
        return ".".join(part for part in (self.place, key) if part)
