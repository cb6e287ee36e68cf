from typing import TYPE_CHECKING, Annotated

import typer

from isotok.cli import options, progress
from isotok.cli.terminal import print_table, warn
from isotok.display import printable
from isotok.tokenizer import load

if TYPE_CHECKING:
    from isotok.train.extending import Row

_MOST_ROWS = 20


def run(
    source: options.Source,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help=options.CORPUS_HELP)],
    add: options.Add,
    out: options.Out,
    scripts: options.Scripts = None,
    keep_marks: Annotated[
        bool,
        typer.Option(
            "--keep-marks/--no-keep-marks",
            help="Stop the base's pattern from cutting these scripts at their vowel signs.",
        ),
    ] = True,
    keep_normalizer: Annotated[
        bool,
        typer.Option(
            "--keep-normalizer/--no-keep-normalizer", help="Keep the base's NFC or NFKC step."
        ),
    ] = True,
    held_out: Annotated[
        list[str] | None,
        typer.Option(
            "--held-out", metavar="FILE", help="Text to count but not learn. May be repeated."
        ),
    ] = None,
    field: options.Field = None,
    input_format: options.InputFormat = None,
    skip_bad: options.SkipBad = False,
    force: options.Force = False,
    threads: options.Threads = None,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Add tokens for new text to a BPE tokenizer. Its old ids keep their meaning."""
    from isotok.sources.folder import NEW_TOKENS
    from isotok.train import extend

    base = load(source, revision=revision, pattern=pattern)
    with progress.by_stage(announced=True) as show:
        result = extend(
            base,
            files,
            add,
            out=out,
            force=force,
            keep_marks=keep_marks,
            keep_normalizer=keep_normalizer,
            scripts=scripts or (),
            held_out=held_out or (),
            field=field,
            input_format=input_format,
            skip_bad=skip_bad,
            threads=threads,
            progress=show,
        )
    for note in result.notes:
        warn(note)
    added = result.tokenizer.vocab_size - base.vocab_size
    old = len(result.replaces) - added
    print(
        f"Wrote a tokenizer of {result.tokenizer.vocab_size:,} tokens to {printable(out)}, "
        f"extended for {', '.join(result.scripts)}.\n{NEW_TOKENS} lists the {added:,} new ones"
        + (f", and {old:,} old ones that the base never gave.\n" if old else ".\n")
    )
    rows = (
        (
            row.file,
            "trained on" if row.trained_on else "held out",
            f"{row.before:,}",
            f"{row.after:,}",
            f"{row.after / max(row.before, 1) - 1:+.1%}",
            "none" if row.floor is None else f"{row.floor:,}",
        )
        for trained_on in (True, False)
        for row in _shortened([row for row in result.rows if row.trained_on == trained_on])
    )
    print_table(("File", "Use", "Before", "After", "Change", "Floor"), rows, text_columns=2)


def _shortened(rows: "list[Row]") -> "list[Row]":
    """A folder's many files are shown as their sum."""
    if len(rows) <= _MOST_ROWS:
        return rows
    total = rows[0]._replace(
        file=f"{len(rows):,} files",
        before=sum(row.before for row in rows),
        after=sum(row.after for row in rows),
        floor=None if rows[0].floor is None else sum(row.floor or 0 for row in rows),
    )
    return [total]
