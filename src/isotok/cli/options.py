"""Options that several commands share, as annotations for their parameters."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from isotok.errors import InputError

TOKENIZER_HELP = "A hub name, an encoding name such as o200k_base, a folder or a file."

Source = Annotated[str, typer.Option("--tokenizer", "-t", metavar="TOKENIZER", help=TOKENIZER_HELP)]
Revision = Annotated[
    str | None,
    typer.Option("--revision", metavar="REV", help="The hub branch, tag or commit to load."),
]
SplitPattern = Annotated[
    str | None,
    typer.Option(
        "--pattern",
        metavar="REGEX",
        help="The split pattern of a rank file or GGUF file that is not known.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one line for each input.")]
ParseSpecial = Annotated[
    bool,
    typer.Option("--parse-special", help="Read control tokens such as <|endoftext|> in the text."),
]
AddSpecialTokens = Annotated[
    bool,
    typer.Option("--add-special-tokens", help="Apply the tokenizer's template (BOS, [CLS] ...)."),
]
Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="TEXT", help="Texts, or files with --file. Standard input if there are none."
    ),
]
AreFiles = Annotated[
    bool | None,
    typer.Option(
        "--file/--text",
        "-f",
        help="The arguments name files (- is standard input), or are texts even if they do.",
        show_default=False,
    ),
]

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
Out = Annotated[str, typer.Option("--out", "-o", metavar="DIR", help="The folder to write.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace the tokenizer in a folder that holds files.")
]
ForceModel = Annotated[
    bool, typer.Option("--force", help="Replace the model in a folder that holds files.")
]
Add = Annotated[int, typer.Option("--add", metavar="N", help="How many tokens to add.")]
Scripts = Annotated[
    list[str] | None,
    typer.Option(
        "--script",
        metavar="NAME",
        help="A script to learn, such as Devanagari. May be repeated. By default, the text's.",
    ),
]
Threads = Annotated[
    int | None, typer.Option("--threads", metavar="N", help="By default, one for each core.")
]


def check_report_folder(out: Path | None) -> None:
    if out and out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; --out takes a folder.")
