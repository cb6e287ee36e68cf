import sys

import isotok
from isotok.cli import options
from isotok.cli.inputs import read_inputs
from isotok.cli.terminal import json_line

_IDS_AT_ONCE = 2**16


def run(
    source: options.Source,
    inputs: options.Inputs = None,
    are_files: options.AreFiles = None,
    parse_special: options.ParseSpecial = False,
    add_special_tokens: options.AddSpecialTokens = False,
    as_json: options.AsJson = False,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Print the token ids of each input, one line for each."""
    tokenizer = isotok.load(source, revision=revision, pattern=pattern)
    for name, text in read_inputs(inputs, are_files):
        ids = tokenizer.encode(
            text, add_special_tokens=add_special_tokens, parse_special=parse_special
        )
        if as_json:
            sys.stdout.write(f'{{"input": {json_line(name)}, "ids": [')
        _write_ids(ids, ", " if as_json else " ")
        print("]}" if as_json else "")


def _write_ids(ids: list[int], separator: str) -> None:
    if len(ids) <= _IDS_AT_ONCE:
        sys.stdout.write(separator.join(map(str, ids)))
        return
    # It spells numbers several times as fast, which repays its import only on a long text.
    import orjson

    for start in range(0, len(ids), _IDS_AT_ONCE):
        numbers = orjson.dumps(ids[start : start + _IDS_AT_ONCE])[1:-1].decode()
        sys.stdout.write(separator * (start > 0) + numbers.replace(",", separator))
