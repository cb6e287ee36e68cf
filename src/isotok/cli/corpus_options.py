"""Options of the commands that read corpora."""

from typing import Annotated, Literal

import typer

CORPUS_HELP = "Files, folders or globs: text, JSONL, Parquet or CSV, compressed or not."

Field = Annotated[
    str | None,
    typer.Option(
        "--field",
        metavar="NAME",
        help="The JSONL field, or the Parquet or CSV column, to read. By default: text.",
    ),
]
InputFormat = Annotated[
    Literal["text", "jsonl", "parquet", "csv", "tsv"] | None,
    typer.Option("--input-format", help="Read every file as this, whatever its name."),
]
SkipBad = Annotated[
    bool, typer.Option("--skip-bad", help="Leave bad records out instead of stopping.")
]
