"""The file formats that hold a table: CSV and its kin, xlsx, JSON, JSONL and Parquet."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from isotok.corpus.tables import json_lines, parse_json, quoted_rows, read_text
from isotok.errors import InputError
from isotok.extras import require
from isotok.parallel import languages
from isotok.parallel.corpus import cell_text
from isotok.parallel.tables import Line, Table, from_grid, header_strength

_SEPARATORS = "\t,;|"
_QUOTED = re.compile(r'"([^"]*)"')
_ROW_ON_ONE_LINE = re.compile(r'\s*\{(?!.*"items"\s*:\s*\[).*\}[ \t,]*$', re.ASCII | re.MULTILINE)


def read_table(path: Path) -> Table:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(
            f"{path} is not a kind of corpus that isotok reads; give a folder, or a file ending in "
            f"{', '.join(_READERS)}."
        )
    return reader(path)


def _numbered(rows: Iterable[Sequence[object]]) -> list[Line]:
    return [Line(f"row {number:,}", cells) for number, cells in enumerate(rows, 1)]


def _read_delimited(path: Path) -> Table:
    text = read_text(path)
    top = text.split("\n", 40)[:40]

    def fit(separator: str) -> tuple[int, bool, int]:
        # Not `quoted_rows`, which refuses a wrong separator and lines that end inside a cell.
        rows = (_QUOTED.sub(lambda m: m[1].replace(separator, " "), line) for line in top)
        table = from_grid(_numbered(row.split(separator) for row in rows))
        splits_rows = any(len(line.cells) > 1 for line in table.lines)
        return header_strength(table.header), splits_rows, len(table.header)

    separator = max(_SEPARATORS, key=fit)
    rows = _tab_rows(text, path) if separator == "\t" else quoted_rows(text, separator, path)
    table = from_grid(_numbered(rows))
    _refuse_shifted_row(table, path)
    return table


def _refuse_shifted_row(table: Table, path: Path) -> None:
    """An unquoted separator pushes text to the right, unseen if the last cell was empty."""
    width = len(table.header)
    if any(len(line.cells) == width and not cell_text(line.cells[-1]) for line in table.lines):
        for line in table.lines:
            if len(line.cells) > width and cell_text(line.cells[width - 1]):
                raise InputError(
                    f"{path}: {line.place} has more cells than the header; "
                    "quote the cell that holds a separator."
                )


def _tab_rows(text: str, path: Path) -> list[list[str]]:
    """Spreadsheets quote the cells of a TSV file; in other TSV files quotes are text."""
    plain = [line.split("\t") for line in text.split("\n")]
    try:
        quoted = list(quoted_rows(text, "\t", path))
    except InputError:
        return plain
    cells = "".join(cell for row in quoted for cell in row)
    # A tab between quotes is text only if the rows line up that way and no other.
    swallowed_a_cell = "\t" in cells and (_is_ragged(quoted) or not _is_ragged(plain))
    left_a_quote_undoubled = '"' in cells and '""' not in text
    return plain if swallowed_a_cell or left_a_quote_undoubled else quoted


def _is_ragged(rows: Iterable[Sequence[str]]) -> bool:
    """Whether the rows differ in width, blank ones aside."""
    return len({len(row) for row in rows if any(map(cell_text, row))}) > 1


def _read_xlsx(path: Path) -> Table:
    openpyxl = require("openpyxl", extra="tables", purpose="Reading an xlsx file")
    unescape = openpyxl.utils.escape.unescape
    try:
        book = openpyxl.load_workbook(path, data_only=True)
    except Exception as error:
        # openpyxl lets the errors of zipfile, of its XML parser and of its own through.
        raise _damaged(path, "an xlsx", error) from error
    tables = {}
    for sheet in book.worksheets:
        rows = ([unescape(c) if isinstance(c, str) else c for c in row] for row in sheet.values)
        tables[sheet.title] = from_grid(_numbered(rows))
    title = max(
        tables,
        key=lambda title: (header_strength(tables[title].header) >= 2, title == book.active.title),
    )
    if sum(bool(table.lines) for table in tables.values()) > 1:
        return replace(tables[title], notes=(f"Only the sheet {title} was read.",))
    return max(tables.values(), key=lambda table: len(table.lines))


def parquet_rows(file: Traversable) -> list[dict[str, Any]]:
    parquet = require("pyarrow.parquet", extra="tables", purpose="Reading a Parquet file")
    try:
        with parquet.ParquetFile(str(file), page_checksum_verification=True) as reader:
            return list(reader.read().to_pylist())
    except (OSError, ValueError) as error:
        raise _damaged(file, "a Parquet", error) from error


def _damaged(path: Traversable, kind: str, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(f"{path} cannot be read as {kind} file ({cause}); save or fetch it again.")


def _read_json(path: Path) -> Table:
    """People give both JSON and JSON Lines either suffix, so the content decides."""
    text = read_text(path)
    if _ROW_ON_ONE_LINE.match(text):
        return _from_records(path, json_lines(path), "line")
    rows = parse_json(text, path)
    if isinstance(rows, dict):
        rows = rows.get("items")
    if not isinstance(rows, list):
        raise InputError(
            f'{path} must hold a list of rows like {{"en": "...", "hi": "..."}}, '
            'or such a list under "items". For locale files, give them all, or their folder.'
        )
    if rows and all(isinstance(row, list) for row in rows):
        return from_grid(_numbered(rows))
    return _from_records(path, enumerate(rows, 1))


def _from_records(path: Path, records: Iterable[tuple[int, Any]], unit: str = "row") -> Table:
    tags: dict[str, str] = {}
    rows = []
    for number, record in records:
        place = f"{unit} {number:,}"
        if not isinstance(record, dict):
            raise InputError(f"{path}: {place} must be an object with a key for each language.")
        if isinstance(record.get("translation"), dict):
            # The layout of the hub's translation data sets.
            record |= record.pop("translation")
        tags |= {key: languages.tidy(key) for key in record if key not in tags}
        row = {tags[key]: value for key, value in record.items()}
        if len(row) < len(record):
            raise InputError(f"{path}: {place} has two keys for one language; remove one.")
        if any(map(cell_text, row.values())):
            rows.append((place, row))
    header = list(dict.fromkeys(tags.values()))
    return Table(header, [Line(place, [row.get(tag) for tag in header]) for place, row in rows])


_READERS: dict[str, Callable[[Path], Table]] = {
    ".csv": _read_delimited,
    ".tsv": _read_delimited,
    ".txt": _read_delimited,
    ".xlsx": _read_xlsx,
    ".json": _read_json,
    ".jsonl": _read_json,
    ".ndjson": _read_json,
    ".parquet": lambda path: _from_records(path, enumerate(parquet_rows(path), 1)),
}
