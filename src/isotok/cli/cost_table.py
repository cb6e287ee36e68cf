"""A cost report in 80 columns."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rich.align import Align
from rich.box import SIMPLE_HEAD
from rich.cells import cell_len, chop_cells
from rich.table import Table
from rich.text import Text

from isotok.cli.terminal import console, print_table, print_wide
from isotok.cost import findings, wording
from isotok.cost.appendix import weighted
from isotok.cost.report import Report, Row, Section, Skipped
from isotok.display import counted, printable

WIDTH = 80
_LONGEST_NAME = 26
_LONGEST_TITLE = 18
_LONGEST_HEADING = 13
_HEAT = ((5, "bold red"), (2, "red"), (1.5, "yellow"))

Cells = Callable[[Sequence[Row]], list[Text]]


def print_report(report: Report) -> None:
    settings = report.settings
    for section in report.sections:
        say(wording.describe(section.corpus), title=section.corpus.name)
        _print_grid(report, section, list(report.labels), "Ratio and tokens", _ratio_and_tokens)
        if priced := [name for name in report.labels if name in settings.prices]:
            title = f"Cost of {counted(settings.volume or 0, 'sentence')}"
            _print_grid(report, section, priced, title, _cost)
        if settings.context:
            title = f"Sentences in {counted(settings.context, 'token')}"
            _print_grid(report, section, list(report.labels), title, _context)
        _print_key(report, section)
        if section.totals:
            table = weighted(report, section)
            print_table([table.title, *table.header[1:]], table.rows)
            print()
        for finding in findings.findings(report, section):
            _print_finding(finding)
        print()
    if checked := findings.cross_check_finding(report):
        _print_finding(checked)
    for line in _skipped(report.skipped):
        say(line, title="Skipped", style="yellow")


def say(text: str, *, title: str = "", style: str = "bold", stderr: bool = False) -> None:
    """Print a paragraph. Lines break only at spaces, so that paths and names can be copied."""
    output = console(stderr=stderr)
    heading = f"{printable(title)}: " if title else ""
    indent = "  " + text[: len(text) - len(text.lstrip(" "))]
    lines = [""]
    for word in re.findall(r" *[^ ]+", heading + printable(text)):
        if lines[-1] and cell_len(lines[-1] + word) > min(WIDTH, output.width):
            lines.append(indent + word.lstrip(" "))
        else:
            lines[-1] += word
    paragraph = Text("\n".join(lines))
    paragraph.stylize(style, 0, len(heading))
    output.print(paragraph, soft_wrap=True)


def _print_finding(finding: findings.Finding) -> None:
    say(finding.text, title=finding.title, style="bold red" if finding.is_warning else "bold")
    if finding.command:
        print(f"    {finding.command}")  # On one line, to be copied.


def _print_key(report: Report, section: Section) -> None:
    key = ["* fewest tokens"] * (len(report.tokenizers) > 1)
    key += ["! loses over 1% of the characters"] * any(row.lossy for row in section.rows())
    print("    ".join(key) + "\n" * bool(key))


def _skipped(skipped: Sequence[Skipped]) -> Iterator[str]:
    """Names that share a reason share a paragraph."""
    groups: dict[str, list[Skipped]] = {}
    for item in skipped:
        if item.kind != "cross-check":
            groups.setdefault(item.reason.removeprefix(item.name), []).append(item)
    for rest, items in groups.items():
        names = wording.series([item.name for item in items], most=len(items))
        if rest == items[0].reason:
            yield f"{names}. {rest}"
        else:
            yield f"{names}. Each{rest}" if len(items) > 1 else items[0].reason


def _ratio_and_tokens(rows: Sequence[Row]) -> list[Text]:
    """The tokens come last, since the star that follows is for them."""
    width = max(len(f"{row.tokens:,}") for row in rows)
    return [
        Text.assemble((wording.times(row.ratio), _heat(row)), f" {row.tokens:{width},}")
        for row in rows
    ]


def _heat(row: Row) -> str:
    return next((style for least, style in _HEAT if (row.ratio or 0) >= least), "")


def _cost(rows: Sequence[Row]) -> list[Text]:
    return [Text(wording.money(row.cost)) for row in rows]


def _context(rows: Sequence[Row]) -> list[Text]:
    return [Text(wording.amount(row.context_sentences)) for row in rows]


def _with_badge(text: Text, row: Row, show_best: bool) -> Text:
    if row.lossy:
        return Text.assemble((text.plain, "dim"), ("!", "bold red"))
    return Text.assemble(text, ("*", "bold green") if show_best and row.rank_tokens == 1 else " ")


class _Column(NamedTuple):
    heading: list[str]
    cells: list[Text]

    @property
    def width(self) -> int:
        return max(*map(cell_len, self.heading), *(cell.cell_len for cell in self.cells))


def _print_grid(
    report: Report, section: Section, tokenizers: Sequence[str], title: str, cells: Cells
) -> None:
    """Languages down, tokenizers across, in as many tables as the width needs."""
    names = [_language(lang, name) for lang, name in section.corpus.languages.items()]
    first = _Column(textwrap.wrap(title, _LONGEST_TITLE), names)
    show_best = len(tokenizers) > 1 and cells is _ratio_and_tokens
    columns = []
    for name in tokenizers:
        rows = section.column(name)
        badged = [
            _with_badge(text, row, show_best) for text, row in zip(cells(rows), rows, strict=True)
        ]
        columns.append(_Column(_heading(report.labels[name]), badged))
    for group in _groups(columns, WIDTH - first.width):
        table = Table(box=SIMPLE_HEAD, show_edge=False, padding=0, border_style="dim")
        table.add_column("\n".join(first.heading))
        for column in group:
            table.add_column(Text("\n".join(column.heading), justify="right"))
        for language, *row in zip(names, *(column.cells for column in group), strict=True):
            # A justified cell would lose the space that stands in place of a badge.
            table.add_row(language, *map(Align.right, row))
        print()
        print_wide(table)


def _groups(columns: Sequence[_Column], room: int) -> list[Sequence[_Column]]:
    """The fewest groups of about equal length that each fit in `room`."""
    for count in range(1, len(columns) + 1):
        across = math.ceil(len(columns) / count)
        groups = [columns[start : start + across] for start in range(0, len(columns), across)]
        if all(sum(1 + column.width for column in group) <= room for group in groups):
            break
    return groups


def _language(lang: str, name: str) -> Text:
    says_the_tag = name.lower() == lang.lower() or name.endswith(f"({lang})")
    tag = "" if says_the_tag else f" {printable(lang)}"
    text = Text(printable(name))
    text.truncate(max(8, _LONGEST_NAME - cell_len(tag)), overflow="ellipsis")
    text.append(tag, "dim")
    text.truncate(_LONGEST_NAME, overflow="ellipsis")
    return text


def _heading(label: str) -> list[str]:
    lines = [""]
    for part in re.findall(r"[^-./]*[-./]?", printable(label)):
        if lines[-1] and cell_len(lines[-1] + part) > _LONGEST_HEADING:
            lines.append("")
        lines[-1] += part
    return [part for line in lines if line for part in chop_cells(line, _LONGEST_HEADING)]
