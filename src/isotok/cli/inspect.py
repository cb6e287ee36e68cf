from pathlib import Path
from typing import Annotated

import typer

from isotok.cli import options, progress
from isotok.cli.terminal import print_json, print_table, warn
from isotok.display import counted, printable
from isotok.tokenizer import load

_SCRIPTS, _EXAMPLES, _WORDS = 8, 5, 10


def run(
    source: options.Source,
    corpus: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CORPUS]...", help=f"{options.CORPUS_HELP} LANG=PATH names a language."
        ),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option("--against", metavar="TOKENIZER", help="Show what changed since this one."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="DIR", help="Write inspect.html and inspect.json here."
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print inspect.json in place of the tables.")
    ] = False,
    field: options.Field = None,
    input_format: options.InputFormat = None,
    skip_bad: options.SkipBad = False,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Look inside a vocabulary: its scripts, its waste, its use on a corpus, and what changed."""
    from isotok.inspect import inspect, listings, write_inspection

    options.check_report_folder(out)
    tokenizer = load(source, revision=revision, pattern=pattern)
    with progress.by_stage(announced=False) as show:
        found = inspect(
            tokenizer,
            corpus or None,
            against=against,
            field=field,
            input_format=input_format,
            skip_bad=skip_bad,
            progress=show,
        )
    if found.skipped_records:
        warn(f"left out {counted(found.skipped_records, 'bad record')}.")
    if out:
        warn(f"wrote {' and '.join(map(str, write_inspection(found, out)))}.")
    if as_json:
        print_json(found.to_dict())
        return
    print(f"{printable(found.name)}: {found.model}")
    for table in (
        listings.summary(found),
        *listings.distributions(found, _SCRIPTS),
        *listings.examples(found, _EXAMPLES),
        *listings.on_corpus(found, _WORDS),
        *listings.differences(found, _EXAMPLES),
    ):
        print(f"\n{table.title}")
        print_table(table.header, table.rows, text_columns=table.text_columns)
