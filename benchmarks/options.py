"""What the benchmarks' command lines share."""

import argparse
import re
import sys
from collections.abc import Callable
from subprocess import CalledProcessError
from typing import TypeVar

from benchmarks.turns import NoOutcome

T = TypeVar("T")


def add_repeats(parser: argparse.ArgumentParser, default: int = 3) -> None:
    def count(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError("must be at least 1")
        return int(text)

    hint = f"default: {default}"
    parser.add_argument("--repeats", type=count, default=default, metavar="N", help=hint)


def with_plain_errors(main: Callable[[], None]) -> None:
    try:
        main()
    except NoOutcome as error:
        sys.exit(f"The reference gave nothing to check against: {': '.join(error.args)}")
    except (OSError, ValueError, CalledProcessError) as error:
        sys.exit(str(error))


def matching(parser: argparse.ArgumentParser, pattern: str, rows: list[T]) -> list[T]:
    try:
        chosen = [row for row in rows if re.search(pattern, str(row), re.IGNORECASE)]
    except re.error as error:
        parser.error(f"--only takes a regular expression: {error}")
    if not chosen:
        parser.error("\n  ".join([f"no row matches {pattern!r}. The rows are:", *map(str, rows)]))
    return chosen
