"""One column of a CSV or TSV file, whose first row names the columns."""

import codecs
import io
from collections.abc import Iterable, Iterator

from isotok.arguments import has_surrogate
from isotok.corpus.blocks import Block
from isotok.corpus.chunks import BadRecord, Chunk, in_chunks
from isotok.corpus.sources import Source
from isotok.corpus.tables import LONGEST_ROW, own_csv
from isotok.errors import InputError

# Spreadsheets write semicolons where the comma is the decimal sign.
_DELIMITERS = {"csv": ",;\t|", "tsv": "\t,;|"}


def read(source: Source, blocks: Iterable[Block]) -> Iterator[Chunk]:
    position = 0

    def lines() -> Iterator[str]:
        nonlocal position
        # A byte that is not UTF-8 spoils only its own row.
        decoder = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
        rest = ""
        for block, reached in blocks:
            position, text = reached, rest + decoder.decode(block, final=not block)
            whole = io.StringIO(text, newline="").readlines()
            rest = whole.pop() if block and whole else ""
            yield from whole
            if len(rest) > LONGEST_ROW:
                raise InputError(
                    f"{source.name} has a line of over {LONGEST_ROW:,} characters; save the table "
                    "as JSONL, which has no such limit."
                )

    return in_chunks(_texts(source, lines()), lambda: position)


def _texts(source: Source, lines: Iterator[str]) -> Iterator[str | BadRecord | None]:
    """One item for each row, the header too, so that rows are numbered as in a spreadsheet."""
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
    taken: list[str] = []
    rows = own_csv().reader(
        (taken.append(line) or line for line in lines),  # type: ignore[func-returns-value]
        delimiter=delimiter,
        strict=True,
    )
    while True:
        try:
            cells, fault = next(rows, None), None
        except own_csv().Error as error:
            cells, fault = None, str(error)
        if delimiter == "\t" and {line.count("\t") + 1 for line in taken} == {width}:
            if fault and len(taken) == 1:
                cells, fault = taken[0].rstrip("\r\n").split("\t"), None
            elif len(taken) > 1 and _are_numbered_alike(taken):
                fault = "a quote joins lines that each look like a row"
        if fault:
            # Where the rows after it begin is then unknown, so this is no record to skip.
            raise InputError(
                f"{name} cannot be read from line {number:,} on ({fault}); put a cell that holds "
                "quotes in quotes and double its own, or save the table as JSONL."
            )
        if cells is None:
            return
        yield cells
        number += len(taken)
        taken.clear()


def _are_numbered_alike(lines: list[str]) -> bool:
    """A quoted text may hold tabs and line breaks, but hardly a number in the same column."""
    columns = zip(*(line.split("\t") for line in lines), strict=True)
    return any(all(cell.strip().isdigit() for cell in column) for column in columns)


def _layout(source: Source, header: str) -> tuple[str, int, int]:
    """The delimiter, the text's column and the number of columns."""
    if has_surrogate(header) or "\0" in header:
        raise InputError(f"{source.name} is not UTF-8; convert it to UTF-8 first.")
    readings = {
        delimiter: [name.strip() for name in next(own_csv().reader([header], delimiter=delimiter))]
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
