import isotok
from isotok.cli import options
from isotok.cli.inputs import read_inputs
from isotok.cli.terminal import print_json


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
            print_json({"input": name, "ids": ids})
        else:
            print(" ".join(map(str, ids)))
