"""Options of the commands that read corpora."""

from typing import Annotated, Literal

import typer

Field = Annotated[
    str, typer.Option("--field", metavar="NAME", help="The JSONL field or Parquet column to read.")
]
InputFormat = Annotated[
    Literal["text", "jsonl", "parquet"] | None,
    typer.Option("--input-format", help="Read every file as this, whatever its name."),
]
SkipBad = Annotated[
    bool, typer.Option("--skip-bad", help="Leave bad records out instead of stopping.")
]
