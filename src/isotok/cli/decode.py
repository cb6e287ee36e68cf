import json
import re
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

import isotok
from isotok.cli import options
from isotok.cli.inputs import Input, file_arguments, read_files
from isotok.cli.terminal import print_json
from isotok.display import printable
from isotok.errors import InputError

_WORD = re.compile(r"[^\s,\[\]]+")


def run(
    source: options.Source,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ID", help="Ids, or files with --file. Standard input if there are none."
        ),
    ] = None,
    are_files: Annotated[
        bool, typer.Option("--file", "-f", help="The arguments name files (- is standard input).")
    ] = False,
    skip_special_tokens: Annotated[
        bool, typer.Option("--skip-special-tokens", help="Leave control tokens out of the text.")
    ] = False,
    skip_unknown_ids: Annotated[
        bool, typer.Option("--skip-unknown-ids", help="Pass over ids that are no tokens.")
    ] = False,
    repair_spacing: Annotated[
        bool,
        typer.Option(
            "--repair-spacing",
            help="Remove the spaces that early SARF models wrote between morphemes.",
        ),
    ] = False,
    as_json: options.AsJson = False,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Print the text of token ids.

    Ids are separated by white space or commas, and may stand in brackets. The output of
    encode --json is read too.
    """
    tokenizer = isotok.load(source, revision=revision, pattern=pattern)
    documents: Iterable[Input]
    if files := file_arguments(inputs, are_files or None):
        documents = read_files(files)
    else:
        documents = [Input("the arguments", " ".join(inputs or ()))]
    for document in documents:
        for ids in _sequences(document):
            text = tokenizer.decode(
                ids, skip_special_tokens=skip_special_tokens, skip_unknown_ids=skip_unknown_ids
            )
            if repair_spacing:
                text = isotok.sarf.repair_spacing(text)
            if as_json:
                print_json({"input": document.name, "text": text})
            elif sys.stdout.isatty():
                print(
                    re.sub(r"[^\n\t]+", lambda run: printable(run[0]), text.replace("\r\n", "\n"))
                )
            else:
                sys.stdout.write(text)


def _sequences(document: Input) -> list[list[int]]:
    name, text = document
    if not text.lstrip().startswith("{"):
        return [_as_encode_prints(text) or [_id(name, word) for word in _WORD.findall(text)]]
    try:
        rows = [list(json.loads(line)["ids"]) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError, KeyError, TypeError):
        raise InputError(
            f'Cannot read {name} as JSON; each line must be an object such as {{"ids": [1, 2]}}.'
        ) from None
    return [row if _are_ids(row) else [_id(name, repr(value)) for value in row] for row in rows]


def _as_encode_prints(text: str) -> list[int] | None:
    """Plain numbers with one separator between them, read in one call; else None."""
    numbers = text.strip("[] \r\n").replace(", ", ",").replace(" ", ",").replace("\n", ",")
    try:
        ids: list[int] = json.loads(f"[{numbers}]")
    except (ValueError, RecursionError):
        return None
    return ids if _are_ids(ids) else None


def _are_ids(values: list[int]) -> bool:
    return set(map(type, values)) == {int} and min(values) >= 0 and max(values) < 2**32


def _id(name: str, word: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,20}", word):
        raise InputError(
            f'"{word[:40]}" in {name} is not a token id; give whole numbers separated by spaces '
            "or commas, or pass --file to read a file of them."
        )
    return int(word)
