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
from typing import Any, NoReturn

import typer
from typer.core import TyperCommand

from isotok import __version__
from isotok.cli import streams
from isotok.cli.terminal import warn
from isotok.errors import IsotokError, describe

COMMANDS = [
    "encode",
    "decode",
    "count",
    "show",
    "cost",
    "inspect",
    "morphscore",
    "verify",
    "convert",
    "pack",
    "train",
    "extend",
    "adapt",
    "prune",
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
        status = _app(args[0])(args, prog_name="isotok", standalone_mode=False)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except typer.TyperException as error:
        command = f"isotok {args[0]}" if args[0] in COMMANDS else "isotok"
        warn(f"{error.format_message()} See {command} --help.")
        status = error.exit_code
    except (IsotokError, OSError) as error:
        if not streams.has_lost_reader(error):
            warn(describe(error))
        status = 1
    return status or 0


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of several tokenizers for a command that takes one, the last would win in silence."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        if sum("--tokenizer" in option.opts and not option.multiple for option in given) > 1:
            ctx.fail("This command takes one tokenizer; run it once for each.")
        return super().parse_args(ctx, args)


def _app(wanted: str) -> typer.Typer:
    # Without a markup mode, brackets in help texts and messages are printed as they are.
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_isotok)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        app.command(name, cls=_Command)(importlib.import_module(f"{__name__}.{name}").run)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"isotok {__version__}")
        raise typer.Exit


def _isotok(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Exact, fast LLM tokenizers for every language: encode, measure and mend."""
