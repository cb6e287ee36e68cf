"""Text, CSV, JSON and JSON Lines files that are read whole, with errors that name the line."""

import io
import json
import re
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from typing import Any

import orjson

from isotok.errors import InputError, unreadable

# A row is held whole, at up to four bytes a character in each of three copies.
LONGEST_ROW = 1 << 24


def read_text(file: Traversable) -> str:
    """The text of a UTF-8 or UTF-16 file, with every line ended by LF."""
    try:
        data = file.read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise unreadable(file, error) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file} is not UTF-8 or UTF-16 text (line {line:,}); save it as UTF-8."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def csv_rows(
    lines: Iterator[str], separator: str, padding: str = ""
) -> Iterator[tuple[list[str], list[str]]]:
    """Each row's cells, or none if a quote is out of place, and the lines that the row takes.

    The standard parser's limit on a cell can be raised only for the whole process, and Arrow's
    takes a stray quote in silence. `padding` is a pattern for what may stand around a cell.
    """
    gap = re.escape(separator)
    # A cell's opening quote, what it quotes, its closing quote, and what is not quoted.
    cell = re.compile(rf'{gap}{padding}(?:(")((?:[^"]++|"")*+)("?){padding})?([^{gap}]*+)')
    for line in lines:
        taken, length = [line], len(line)
        found = cell.findall(separator + line.rstrip("\r\n"))
        while found[-1][0] > found[-1][2] and length <= LONGEST_ROW and (line := next(lines, "")):
            taken.append(line)
            length += len(line)
            found = cell.findall(f'{separator}"{line}') if '"' in line else found
        if len(taken) > 1:
            found = cell.findall(separator + "".join(taken).rstrip("\r\n"))
        is_faulty = any(opening and (rest or not closing) for opening, _, closing, rest in found)
        yield [] if is_faulty else [each[1].replace('""', '"') + each[3] for each in found], taken


def quoted_rows(text: str, separator: str, file: object) -> Iterator[list[str]]:
    """The rows of a CSV text, without the spaces before a cell or after its closing quote."""
    for number, (cells, _) in enumerate(csv_rows(io.StringIO(text), separator, " *+"), 1):
        if not cells:
            raise InputError(
                f"{file}: row {number:,} has a quotation mark out of place; put the whole cell in "
                "quotation marks and double those inside it."
            )
        yield cells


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
