from typing import Annotated

import typer

import isotok
from isotok.cli import options, progress
from isotok.cli.terminal import print_table, warn
from isotok.cli.training_options import Force, Out, Threads
from isotok.display import printable


def run(
    source: options.Source,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="UTF-8 text to learn.")],
    add: Annotated[int, typer.Option("--add", metavar="N", help="How many tokens to add.")],
    out: Out,
    keep_marks: Annotated[
        bool,
        typer.Option("--keep-marks", help="Stop the base's pattern from cutting at vowel signs."),
    ] = False,
    keep_normalizer: Annotated[
        bool,
        typer.Option("--keep-normalizer", help="Keep the base's NFC or NFKC step, which is lossy."),
    ] = False,
    held_out: Annotated[
        list[str] | None,
        typer.Option(
            "--held-out", metavar="FILE", help="Text to count but not learn. May be repeated."
        ),
    ] = None,
    force: Force = False,
    threads: Threads = None,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Add tokens for new text to a BPE tokenizer. Its old ids keep their meaning."""
    from isotok.train import extend
    from isotok.train.output import NEW_TOKENS

    base = isotok.load(source, revision=revision, pattern=pattern)
    with progress.by_stage(announced=True) as show:
        result = extend(
            base,
            files,
            add,
            out=out,
            force=force,
            keep_marks=keep_marks,
            keep_normalizer=keep_normalizer,
            held_out=held_out or (),
            threads=threads,
            progress=show,
        )
    for note in result.notes:
        warn(note)
    print(
        f"Wrote a tokenizer of {result.tokenizer.vocab_size:,} tokens to {printable(out)}; "
        f"{NEW_TOKENS} lists the {len(result.replaces):,} new ones.\n"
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
        for row in result.rows
    )
    print_table(("File", "Use", "Before", "After", "Change", "Floor"), rows, text_columns=2)
