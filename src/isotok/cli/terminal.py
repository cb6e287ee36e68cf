"""Printing that keeps users' text from steering the terminal."""

import sys
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import TYPE_CHECKING

from isotok.display import UNSAFE, printable

if TYPE_CHECKING:
    from rich.console import Console, RenderableType


def warn(message: str) -> None:
    """Print one line on standard error."""
    print(f"isotok: {printable(message)}", file=sys.stderr)


def console(*, stderr: bool = False) -> "Console":
    """A rich console that reads no markup. Pass users' text through `printable` first."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int = 1
) -> None:
    """Print a table whose columns after the first `text_columns` hold numbers."""
    from rich.box import SIMPLE_HEAD
    from rich.cells import cell_len
    from rich.table import Table

    # rich is slow for each row, so it draws only the head.
    body = list(map(tuple, rows))
    cells = {row: list(map(printable, row)) for row in dict.fromkeys(body)}
    titles = list(map(printable, header))
    widths = [max(map(cell_len, column)) for column in zip(titles, *cells.values(), strict=True)]
    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False)

    def padded(index: int, cell: str) -> str:
        if index >= text_columns:
            return " " * (widths[index] - cell_len(cell)) + cell
        # Twice, as rich does: to it, a space after a zero-width joiner has no width.
        for _ in range(2):
            cell += " " * (widths[index] - cell_len(cell))
        return cell

    for index, title in enumerate(titles):
        table.add_column(padded(index, title))
    print_wide(table)
    lines = {row: "   ".join(starmap(padded, enumerate(cells[row]))) + "\n" for row in cells}
    sys.stdout.writelines(map(lines.__getitem__, body))


def print_wide(table: "RenderableType") -> None:
    """No cell is cut or wrapped to fit the terminal, since half a number would mislead."""
    output = console()
    output.width = sys.maxsize
    output.print(table)


def print_json(value: object) -> None:
    print(json_line(value))


def json_line(value: object) -> str:
    """One line of JSON, in which other scripts stay readable and controls are escaped."""
    import json

    line = json.dumps(value, ensure_ascii=False)
    return UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
