import itertools
from collections.abc import Iterable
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
            tokens = [tokenizer.id_to_token(token_id) for token_id in ids]
            parts = [group._asdict() for group in groups]
            print_json({"input": name, "ids": ids, "tokens": tokens, "groups": parts})
            continue
        if as_table:
            rows = (_row(tokenizer, group) for group in groups)
            print_table(["Text", "Vocabulary entries", "Ids"], rows, text_columns=2)
        else:
            _print_inline(groups)
        label = f"{printable(name)}: " if len(inputs or ()) > 1 else ""
        print(f"{label}{counted(len(ids), 'token')}, {counted(len(text), 'character')}")


def _row(tokenizer: isotok.Tokenizer, group: Group) -> list[str]:
    entries = " ".join(tokenizer.id_to_token(token_id) for token_id in group.ids)
    return [f'"{group.text}"', entries, " ".join(map(str, group.ids))]


def _print_inline(groups: Iterable[Group]) -> None:
    from rich.text import Text

    output = console()
    coloured = output.color_system is not None and not output.no_color
    line = Text()
    for group, style in zip(groups, itertools.cycle(_STYLES)):
        if line and not coloured:
            line.append("│")
        count = f"⟨{len(group.ids)}⟩" if len(group.ids) > 1 else ""
        line.append(printable(group.text) + count, style)
        if "\n" in group.text:
            output.print(line, soft_wrap=True)
            line = Text()
    if line:
        output.print(line, soft_wrap=True)
