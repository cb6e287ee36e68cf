from typing import Annotated

import typer

from isotok.cli import options, progress
from isotok.cli.terminal import print_table, warn
from isotok.display import printable


def run(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="A model's folder or hub name, or a tokenizer on its own."
        ),
    ],
    files: Annotated[list[str], typer.Argument(metavar="CORPUS...", help=options.CORPUS_HELP)],
    out: options.Out,
    field: options.Field = None,
    input_format: options.InputFormat = None,
    skip_bad: options.SkipBad = False,
    force: options.ForceModel = False,
    threads: options.Threads = None,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Drop the tokens that a corpus does not need, and the model's rows for them."""
    from isotok.prune.pruning import prune
    from isotok.sources.folder import ID_MAP

    with progress.by_stage(announced=True) as show:
        result = prune(
            model,
            files,
            out=out,
            force=force,
            revision=revision,
            pattern=pattern,
            field=field,
            input_format=input_format,
            skip_bad=skip_bad,
            threads=threads,
            progress=show,
        )
    for note in result.notes:
        warn(note)
    print(
        f"Wrote the {'model' if result.parameters else 'tokenizer'} to {printable(out)}. "
        f"{ID_MAP} leads from the old ids to the new.\n"
    )
    sizes = {"Tokens": result.tokens, "Parameters": result.parameters}
    rows = (
        (name, f"{size[0]:,}", f"{size[1]:,}", f"{size[1] / size[0]:.1%}")
        for name, size in sizes.items()
        if size
    )
    print_table(("", "Before", "After", "Kept"), rows)
