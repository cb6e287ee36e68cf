"""Text, CSV, JSON and JSON Lines files that are read whole, with errors that name the line."""

import importlib.util
import io
import json
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources.abc import Traversable
from types import ModuleType
from typing import Any

import orjson

from isotok.errors import InputError, SourceError

# A row is held whole, at up to four bytes a character in each of three copies.
LONGEST_ROW = 1 << 24


@cache
def own_csv() -> ModuleType:
    """An instance of the standard parser for us alone: its limit on a cell, 131,072 characters,
    is state of the module, and the host's must stay as it is.

    Arrow's parser would do without, but takes a stray quote in silence.
    """
    spec = importlib.util.find_spec("_csv")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(LONGEST_ROW)
    return module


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
    """The rows of a CSV text, without the spaces before a cell or after its closing quote."""
    inside = rf"[^{re.escape(separator)}\n]"
    unpadded = re.sub(rf'(?<!{inside}) *+("(?:[^"]++|"")*+")(?: ++(?!{inside}))?', r"\1", text)
    options = {"delimiter": separator, "skipinitialspace": True, "strict": True}
    done = 0
    try:
        for row in own_csv().reader(io.StringIO(unpadded), **options):
            yield row or [""]
            done += 1
    except own_csv().Error:
        raise InputError(
            f"{file}: row {done + 1:,} has a quotation mark out of place; put the whole cell in "
            "quotation marks and double those inside it."
        ) from None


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
