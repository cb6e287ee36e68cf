import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from isotok.cli.terminal import console, printable, warn

if TYPE_CHECKING:
    from isotok.train import Progress

Out = Annotated[str, typer.Option("--out", "-o", metavar="DIR", help="The folder to write.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace the tokenizer in a folder that holds files.")
]
Threads = Annotated[
    int | None, typer.Option("--threads", metavar="N", help="By default, one for each core.")
]


def run(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="UTF-8 text. For --balance a file's language is its name, or write LANG=FILE.",
        ),
    ],
    vocab_size: Annotated[
        int,
        typer.Option("--vocab-size", metavar="N", help="All ids: bytes, merges, special tokens."),
    ],
    out: Out,
    special: Annotated[
        list[str] | None,
        typer.Option("--special", metavar="TOKEN", help="A control token. May be repeated."),
    ] = None,
    balance: Annotated[
        str | None,
        typer.Option(
            "--balance",
            metavar="CORPUS",
            help="Give each merge to the language that is dearest on this parallel corpus.",
        ),
    ] = None,
    superwords: Annotated[
        bool, typer.Option("--superwords", help="Let the last merges cross spaces.")
    ] = False,
    morphemes: Annotated[
        str | None,
        typer.Option(
            "--morphemes",
            metavar="auto|FILE",
            help="Cut words between morphemes: learnt from the text, or listed in FILE.",
        ),
    ] = None,
    sarf: Annotated[
        bool, typer.Option("--sarf", help="With --morphemes, write a SARF pair with its map.")
    ] = False,
    force: Force = False,
    threads: Threads = None,
) -> None:
    """Train a lossless byte-level BPE tokenizer."""
    from isotok.train import train

    with progress_bar() as progress, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        tokenizer = train(
            files,
            vocab_size,
            out=out,
            force=force,
            special_tokens=special or (),
            balance=balance,
            superwords=superwords,
            morphemes=morphemes,
            sarf=sarf,
            threads=threads,
            progress=progress,
        )
    for warning in caught:
        warn(str(warning.message))
    print(f"Wrote a tokenizer of {tokenizer.vocab_size:,} tokens to {printable(out)}")


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """A bar on a terminal. A log gets one line for each stage."""
    from rich.progress import Progress as Bar

    screen = console(stderr=True)
    with Bar(console=screen, transient=True, disable=not screen.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)

        def show(stage: str, done: int, total: int) -> None:
            if stage != bar.tasks[0].description:
                bar.reset(task, description=stage)
                if not screen.is_terminal:
                    warn(f"{stage} ...")
            bar.tasks[0].total = total or None
            bar.update(task, completed=done)

        yield show
