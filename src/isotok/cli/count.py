import isotok
from isotok.cli import options
from isotok.cli.inputs import read_inputs
from isotok.cli.terminal import print_json
from isotok.display import printable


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
    """Count the tokens of each input."""
    tokenizer = isotok.load(source, revision=revision, pattern=pattern)
    several = len(inputs or ()) > 1
    total = 0
    for name, text in read_inputs(inputs, are_files):
        tokens = tokenizer.count(
            text, add_special_tokens=add_special_tokens, parse_special=parse_special
        )
        total += tokens
        if as_json:
            print_json({"input": name, "tokens": tokens, "chars": len(text)})
        elif several:
            print(f"{tokens}\t{printable(name)}")
    if not as_json:
        print(f"{total}\ttotal" if several else total)
