"""A user's text, JSON and JSON Lines files, with errors that name the line."""

import json
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from typing import Any

import orjson

from isotok.errors import InputError, SourceError


def read_text(file: Traversable) -> str:
    """The text of a UTF-8 or UTF-16 file, with every line ended by LF."""
    try:
        data = file.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise SourceError(f"Cannot read {file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file} is not UTF-8 or UTF-16 text (line {line:,}); save it as UTF-8."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_json(text: str, file: Traversable, first_line: int = 1) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"{file} is not valid JSON on line {first_line + error.lineno - 1:,} ({error.msg}); "
            "repair it."
        ) from error


def json_lines(file: Traversable) -> Iterator[tuple[int, Any]]:
    """The number and the value of each line that is not blank."""
    for number, line in enumerate(read_text(file).split("\n"), 1):
        # Files that were joined with `cat` keep a byte order mark at each seam.
        if line := line.strip().strip("\ufeff"):
            yield number, parse_json(line, file, number)
