import glob
import os
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import isotok
from isotok.cli import options
from isotok.cli.inputs import file_arguments, read_inputs
from isotok.cli.terminal import print_json, warn
from isotok.display import counted, printable
from isotok.errors import InputError


def run(
    source: options.Source,
    inputs: options.Inputs = None,
    are_files: options.AreFiles = None,
    field: options.Field = None,
    input_format: options.InputFormat = None,
    skip_bad: options.SkipBad = False,
    parse_special: options.ParseSpecial = False,
    add_special_tokens: options.AddSpecialTokens = False,
    as_json: options.AsJson = False,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Count the tokens of texts, or with --file of files, folders and globs as pack reads them."""
    tokenizer = isotok.load(source, revision=revision, pattern=pattern)
    special = {"add_special_tokens": add_special_tokens, "parse_special": parse_special}
    if files := file_arguments(inputs, are_files):
        reading = {"field": field, "input_format": input_format, "skip_bad": skip_bad}
        reports = _count_files(tokenizer, files, **reading, **special)
    else:
        if are_files is None:
            _refuse_paths(inputs or ())
        reports = (
            {"input": name, "tokens": tokenizer.count(text, **special), "chars": len(text)}
            for name, text in read_inputs(inputs, are_files)
        )
    if as_json:
        for report in reports:
            print_json(report)
    else:
        _print_counts(reports)


def _count_files(
    tokenizer: isotok.Tokenizer, inputs: Sequence[str], **choices: Any
) -> Iterator[dict[str, Any]]:
    from isotok.pack import count

    for file in count(tokenizer, inputs, **choices):
        if file.skipped:
            warn(f"left out {counted(file.skipped, 'bad record')} of {file.name}.")
        records = {} if file.format == "text" else {"documents": file.documents}
        yield {"input": file.name, "tokens": file.tokens, "chars": file.chars, **records}


def _refuse_paths(arguments: Sequence[str]) -> None:
    """Counting the name of a corpus in place of its content would give a plausible number."""
    if argument := next(filter(_names_files, arguments), None):
        raise InputError(
            f"{argument} names files; pass --file to read them, or --text to take the name itself."
        )


def _names_files(argument: str) -> bool:
    if argument.startswith(("file://", "s3://", "gs://", "hdfs://")):
        return True
    if "*" in argument and any(sign in argument for sign in ("/", os.sep, ".")):
        return any(glob.iglob(argument))  # noqa: PTH207 (Path takes no absolute pattern)
    return os.path.isdir(argument)  # noqa: PTH112 (Path raises on long text)


def _print_counts(reports: Iterator[dict[str, Any]]) -> None:
    first_two = list(islice(reports, 2))
    if len(first_two) == 1:
        print(first_two[0]["tokens"])
        return
    total = 0
    for report in chain(first_two, reports):
        total += report["tokens"]
        print(f"{report['tokens']}\t{printable(report['input'])}")
    print(f"{total}\ttotal")
