"""Text, CSV, JSON and JSON Lines files that are read whole, with errors that name the line."""

import json
import re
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


def quoted_rows(text: str, separator: str, file: object) -> Iterator[list[str]]:
    """The rows of a CSV text.

    The `csv` module refuses a long cell unless its limit is raised for the whole process.
    """
    end = re.escape(separator) + r"\n"
    cell = re.compile(rf' *+(?:"((?:[^"]++|"")*+)" *|(?!")([^{end}]*))([{end}]|\Z)')
    number, position = 1, 0
    row: list[str] = []
    while position < len(text) or row:
        if not (match := cell.match(text, position)):
            raise InputError(
                f"{file}: row {number:,} has a quotation mark out of place; put the whole cell in "
                "quotation marks and double those inside it."
            )
        row.append(match[2] if match[1] is None else match[1].replace('""', '"'))
        position = match.end()
        if match[3] != separator:
            yield row
            number, row = number + 1, []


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
