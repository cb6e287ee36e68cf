"""The texts that a command is given: arguments, files or standard input."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from isotok.errors import InputError
from isotok.io.wildcards import expanded


class Input(NamedTuple):
    name: str
    text: str


def file_arguments(arguments: Sequence[str] | None, are_files: bool | None) -> Sequence[str]:
    """The files to read, or none if the arguments are texts. `-` is standard input."""
    if not arguments:
        return ["-"]
    return arguments if are_files or (are_files is None and list(arguments) == ["-"]) else []


def read_inputs(arguments: Sequence[str] | None, are_files: bool | None) -> Iterator[Input]:
    """Each argument as a text or as a file; standard input where there are none."""
    if files := file_arguments(arguments, are_files):
        return read_files(files)
    texts = []
    for number, argument in enumerate(arguments or (), 1):
        # Counting a file's name in place of its content would give a plausible, wrong number.
        if are_files is None and os.path.isfile(argument):  # noqa: PTH113 (Path raises on long text)
            raise InputError(
                f"{argument} is the name of a file; pass --file to read it, "
                "or --text to take the name itself."
            )
        name = f"argument {number}"
        texts.append(Input(name, _text(name, os.fsencode(argument))))
    return iter(texts)


def read_files(paths: Sequence[str]) -> Iterator[Input]:
    return map(_read_file, expanded(paths))


def _read_file(path: str) -> Input:
    """A UTF-8 file with its line ends as they are and without a leading byte order mark."""
    if path == "-":
        name, data = "standard input", sys.stdin.buffer.read()
    else:
        name, data = path, Path(path).read_bytes()
    return Input(name, _text(name, data).removeprefix("\ufeff"))


def _text(name: str, data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        from isotok.corpus.records import not_utf8

        raise not_utf8(name, error) from None
