import warnings
from typing import Annotated

import typer

from isotok.cli import options, progress
from isotok.cli.terminal import warn
from isotok.display import printable


def run(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help=f"{options.CORPUS_HELP} For --balance a file's language is its name, or write "
            "LANG=FILE.",
        ),
    ],
    vocab_size: Annotated[
        int,
        typer.Option("--vocab-size", metavar="N", help="All ids: bytes, merges, special tokens."),
    ],
    out: options.Out,
    special: Annotated[
        list[str] | None,
        typer.Option("--special", metavar="TOKEN", help="A control token. May be repeated."),
    ] = None,
    eos_token: Annotated[
        str | None,
        typer.Option("--eos-token", metavar="TOKEN", help="The control token that ends a text."),
    ] = None,
    pad_token: Annotated[
        str | None,
        typer.Option("--pad-token", metavar="TOKEN", help="The control token that pads a batch."),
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
    field: options.Field = None,
    input_format: options.InputFormat = None,
    skip_bad: options.SkipBad = False,
    force: options.Force = False,
    threads: options.Threads = None,
) -> None:
    """Train a lossless byte-level BPE tokenizer."""
    from isotok.train import train

    with progress.by_stage(announced=True) as show, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        tokenizer = train(
            files,
            vocab_size,
            out=out,
            force=force,
            special_tokens=special or (),
            eos_token=eos_token,
            pad_token=pad_token,
            balance=balance,
            superwords=superwords,
            morphemes=morphemes,
            sarf=sarf,
            field=field,
            input_format=input_format,
            skip_bad=skip_bad,
            threads=threads,
            progress=show,
        )
    for warning in caught:
        warn(str(warning.message))
    print(f"Wrote a tokenizer of {tokenizer.vocab_size:,} tokens to {printable(out)}")
