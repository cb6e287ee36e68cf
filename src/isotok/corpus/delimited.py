"""One column of a CSV or TSV file, whose first row names the columns."""

from collections.abc import Iterator

from isotok.arguments import has_surrogate
from isotok.corpus.batches import BadRecord
from isotok.corpus.sources import Source
from isotok.corpus.tables import LONGEST_ROW, csv_rows
from isotok.errors import InputError

# Spreadsheets write semicolons where the comma is the decimal sign.
_DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|"}


def texts(source: Source, raw_lines: Iterator[bytes]) -> Iterator[str | BadRecord | None]:
    """One item for each row, the header too, so that rows are numbered as in a spreadsheet."""
    # A byte that is not UTF-8 spoils only its own row.
    lines = (line.decode(errors="surrogateescape") for line in raw_lines)
    blank = 0
    for header in lines:
        yield None
        if header.strip(" \t\r\n,;"):
            break
        blank += 1
    else:
        return
    delimiter, column, width = _layout(source, header)
    for cells in _rows(source.name, lines, blank + 2, delimiter, width):
        if not any(cells) or (len(cells) == 1 < width and cells[0].isspace()):
            yield None
        elif len(cells) != width:
            yield BadRecord(0, f"the header has {width:,} cells and it has {len(cells):,}")
        elif has_surrogate(cells[column]):
            yield BadRecord(0, "it is not UTF-8")
        else:
            yield cells[column]


def _rows(
    name: str, lines: Iterator[str], number: int, delimiter: str, width: int
) -> Iterator[list[str]]:
    """Many TSV files quote nothing, so a quote at the start of a cell may be part of its text."""
    for cells, taken in csv_rows(lines, delimiter):
        fault = not cells and f"a quote is out of place, or open for {LONGEST_ROW:,} characters"
        if delimiter == "\t" and {line.count("\t") + 1 for line in taken} == {width}:
            if fault and len(taken) == 1:
                cells, fault = taken[0].rstrip("\r\n").split("\t"), False
            elif len(taken) > 1 and _are_numbered_alike(taken):
                fault = "a quote joins lines that each look like a row"
        if fault:
            # Where the rows after it begin is then unknown, so this is no record to skip.
            raise InputError(
                f"{name} cannot be read from line {number:,} on ({fault}); put a cell that holds "
                "quotes in quotes and double its own, or save the table as JSONL."
            )
        yield cells
        number += len(taken)


def _are_numbered_alike(lines: list[str]) -> bool:
    """A quoted text may hold tabs and line breaks, but hardly a number in the same column."""
    columns = zip(*(line.split("\t") for line in lines), strict=True)
    return any(all(cell.strip().isdigit() for cell in column) for column in columns)


def _layout(source: Source, header: str) -> tuple[str, int, int]:
    """The delimiter, the text's column and the number of columns."""
    if has_surrogate(header) or "\0" in header:
        raise InputError(f"{source.name} is not UTF-8; convert it to UTF-8 first.")
    readings = {
        delimiter: [name.strip() for name in next(csv_rows(iter([header]), delimiter))[0]]
        for delimiter in _DELIMITERS[source.format or "csv"]
    }
    for spelled in (str, str.casefold):
        for delimiter, names in readings.items():
            found = [at for at, name in enumerate(names) if spelled(name) == spelled(source.column)]
            if len(found) == 1:
                return delimiter, found[0], len(names)
    widest = max(readings.values(), key=len)
    listed = ", ".join(map(repr, widest))
    raise InputError(
        f"{source.name} has no single column {source.column!r}; its first row has {listed[:200]}. "
        "Name the text with --field, or pass --input-format text."
    )
