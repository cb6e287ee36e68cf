"""Printing that keeps users' text from steering the terminal."""

import json
import sys
from collections.abc import Iterable, Sequence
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
    from rich.table import Table

    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, title in enumerate(header):
        table.add_column(printable(title), justify="left" if index < text_columns else "right")
    for row in rows:
        table.add_row(*map(printable, row))
    print_wide(table)


def print_wide(table: "RenderableType") -> None:
    """No cell is cut or wrapped to fit the terminal, since half a number would mislead."""
    output = console()
    output.width = sys.maxsize
    output.print(table)


def print_json(value: object) -> None:
    """Print one line of JSON, in which other scripts stay readable and controls are escaped."""
    line = json.dumps(value, ensure_ascii=False)
    print(UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line))
