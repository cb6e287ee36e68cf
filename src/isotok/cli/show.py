import itertools
import sys
from collections.abc import Iterable
from functools import cache, partial
from typing import Annotated

import typer

import isotok
from isotok.cli import options
from isotok.cli.inputs import read_inputs
from isotok.cli.terminal import console, print_json, print_table
from isotok.display import counted, printable
from isotok.token_groups import Group, token_groups

_STYLES = [f"color(16) on color({shade})" for shade in (153, 223, 157, 218, 183)]


def run(
    source: options.Source,
    inputs: options.Inputs = None,
    are_files: options.AreFiles = None,
    as_table: Annotated[
        bool, typer.Option("--ids", help="Print a table with the ids and vocabulary entries.")
    ] = False,
    parse_special: options.ParseSpecial = False,
    add_special_tokens: options.AddSpecialTokens = False,
    as_json: options.AsJson = False,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Show how each input is cut into tokens.

    Tokens that hold parts of a character are shown together, followed by their number: ⟨3⟩.
    """
    tokenizer = isotok.load(source, revision=revision, pattern=pattern)
    for name, text in read_inputs(inputs, are_files):
        ids = tokenizer.encode(
            text, add_special_tokens=add_special_tokens, parse_special=parse_special
        )
        groups = token_groups(tokenizer, ids)
        if as_json:
            tokens = list(map(cache(tokenizer.id_to_token), ids))
            parts = list(map(cache(Group._asdict), groups))
            print_json({"input": name, "ids": ids, "tokens": tokens, "groups": parts})
            continue
        if as_table:
            rows = map(cache(partial(_row, tokenizer)), groups)
            print_table(["Text", "Vocabulary entries", "Ids"], rows, text_columns=2)
        else:
            _print_inline(groups)
        label = f"{printable(name)}: " if len(inputs or ()) > 1 else ""
        print(f"{label}{counted(len(ids), 'token')}, {counted(len(text), 'character')}")


def _row(tokenizer: isotok.Tokenizer, group: Group) -> tuple[str, ...]:
    entries = " ".join(tokenizer.id_to_token(token_id) for token_id in group.ids)
    return f'"{group.text}"', entries, " ".join(map(str, group.ids))


def _print_inline(groups: Iterable[Group]) -> None:
    paints = _paints()
    separator = "" if paints else "│"
    spell = cache(_spell)
    line: list[str] = []
    for group, (before, after) in zip(groups, itertools.cycle(paints or [("", "")])):
        if text := spell(group):
            line.append(before + text + after)
        elif line:
            line.append("")
        if "\n" in group.text:
            sys.stdout.write(separator.join(line) + "\n")
            line = []
    if line:
        print(separator.join(line))


def _spell(group: Group) -> str:
    return printable(group.text) + f"⟨{len(group.ids)}⟩" * (len(group.ids) > 1)


def _paints() -> list[tuple[str, str]]:
    """What turns each style on and off here, or nothing if there are no colours."""
    output = console()
    if output.color_system is None or output.no_color:
        return []
    with output.capture() as samples:
        for style in _STYLES:
            output.print("x", style=style)
    return [(on, off) for on, off in (line.split("x") for line in samples.get().splitlines())]
