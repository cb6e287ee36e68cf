"""The `--only` option."""

import argparse
import re
from typing import TypeVar

T = TypeVar("T")


def matching(parser: argparse.ArgumentParser, pattern: str, rows: list[T]) -> list[T]:
    try:
        chosen = [row for row in rows if re.search(pattern, str(row), re.IGNORECASE)]
    except re.error as error:
        parser.error(f"--only takes a regular expression: {error}")
    if not chosen:
        parser.error("\n  ".join([f"no row matches {pattern!r}. The rows are:", *map(str, rows)]))
    return chosen
