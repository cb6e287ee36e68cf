from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import isotok
from isotok import formats
from isotok.cli import options
from isotok.display import printable


class Target(StrEnum):
    HF = "hf"
    TIKTOKEN = "tiktoken"


def run(
    source: options.Source,
    to: Annotated[Target, typer.Option("--to", help="The library that will load the output.")],
    out: Annotated[
        Path,
        typer.Option(
            "--out", "-o", metavar="PATH", help="hf: a folder or a .json file. tiktoken: a file."
        ),
    ],
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Write a tokenizer for another library, if that library can give the same ids."""
    tokenizer = isotok.load(source, revision=revision, pattern=pattern)
    for path in formats.convert(tokenizer.spec, to.value, out, overwrite=force):
        print(printable(str(path)))
