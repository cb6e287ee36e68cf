"""The files of a report."""

import csv
import io
import os
import re
from dataclasses import fields
from pathlib import Path

import orjson

from isotok.arguments import check_type
from isotok.cost.markdown import render_markdown
from isotok.cost.page import render_page
from isotok.cost.report import Report, Row, Shown
from isotok.cost.rerun import JSON_NAME
from isotok.display import counted, printable
from isotok.io.atomic import write_all
from isotok.io.uris import checked_name

# A spreadsheet runs a cell that starts like a formula. Where its separator is the semicolon, it
# starts a cell after each one, even between quotes.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[\s"]*[=+@-])')


def write_report(report: Report, folder: str | os.PathLike[str]) -> list[Path]:
    """Write the report's five files. None is replaced until all are complete on the disk."""
    check_type("report", report, Report, "what measure returns")
    folder = checked_name("folder", folder)
    contents = {
        "report.html": render_page(report).encode(),
        "token_cost.md": render_markdown(report).encode(),
        "token_cost.csv": _render_csv(report).encode(),
        "spot_check.txt": _render_spot_check(report).encode(),
        JSON_NAME: orjson.dumps(
            report.to_dict(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
        ),
    }
    files = {Path(folder, name): data for name, data in contents.items()}
    write_all(files)
    return list(files)


def _render_csv(report: Report) -> str:
    output = io.StringIO()
    csv.writer(output).writerow(field.name for field in fields(Row))
    writer = csv.writer(output, quoting=csv.QUOTE_NONNUMERIC)
    for row in report.rows:
        cells = vars(row) | {
            "tokens_per_word": row.tokens_per_word if row.spaced else None,
            "lost_examples": " ".join(f"U+{ord(char):04X}" for char in row.lost_examples),
        }
        writer.writerow(_csv_cell(cells[field.name]) for field in fields(Row))
    return output.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    return _FORMULA_START.sub("'", printable(value))


def _render_spot_check(report: Report) -> str:
    lines = ["│ parts tokens. ⟨3⟩ follows characters that take 3 tokens between them."]
    for section in report.sections:
        spot = section.spot
        lines += ["", f"==== {section.corpus.name}, sentence {spot.number:,} ===="]
        for lang, name in section.corpus.languages.items():
            lines += ["", f"{name} [{lang}]", f"  {spot.texts[lang]}"]
            for tokenizer, groups in spot.tokens[lang].items():
                count = counted(sum(group.tokens for group in groups), "token")
                warning = " (! lossy in this language)" * section.grid[lang][tokenizer].lossy
                lines += [
                    f"  {tokenizer}: {count}{warning}",
                    f"    {'│'.join(map(_spell, groups))}",
                ]
    return "".join(f"{printable(line)}\n" for line in lines)


def _spell(group: Shown) -> str:
    return group.text + f"⟨{group.tokens}⟩" * (group.tokens > 1)
