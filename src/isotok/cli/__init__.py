"""The `isotok` command line.

Each name in COMMANDS is a module of this package whose function `run` is the command. Commands
raise `IsotokError` for what the user can mend, and import what is slow to load inside `run`.
"""

import importlib
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import NoReturn

from isotok.cli import streams
from isotok.cli.parameters import read_plain
from isotok.cli.terminal import warn
from isotok.errors import IsotokError, describe

COMMANDS = [
    "encode",
    "decode",
    "count",
    "show",
    "cost",
    "morphscore",
    "verify",
    "convert",
    "pack",
    "train",
    "extend",
    "cache",
]
_INTERRUPTED = 128 + signal.SIGINT


def main(args: Sequence[str] | None = None) -> NoReturn:
    """Be the `isotok` process: run a command, from `sys.argv` by default, and exit."""
    streams.prepare()
    # Its notes are about parts of a workbook that no command reads.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        status = execute(sys.argv[1:] if args is None else args)
    finally:
        streams.finish()
    if status == _INTERRUPTED and sum(not thread.daemon for thread in threading.enumerate()) > 1:
        # The command has tidied up. A normal exit would wait for threads that are in a download.
        os._exit(status)
    sys.exit(status)


def execute(args: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    args = list(args) or ["--help"]
    try:
        status = _dispatch(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = 1
    except (IsotokError, OSError) as error:
        warn(describe(error))
        status = 1
    return status or 0


def _dispatch(args: list[str]) -> int | None:
    names = [args[0]] if args[0] in COMMANDS else COMMANDS
    commands = {name: importlib.import_module(f"{__name__}.{name}").run for name in names}
    if args[0] in commands and (keywords := read_plain(commands[args[0]], args[1:])) is not None:
        commands[args[0]](**keywords)
        return 0
    from isotok.cli.parsing import parse_and_run

    return parse_and_run(commands, args)
