"""Patterns among a command's arguments, which the shells of Windows pass on as they are."""

import glob
import os
from collections.abc import Iterable


def expanded(names: Iterable[str]) -> list[str]:
    """As a POSIX shell would do it: a pattern that matches nothing stays."""
    return [match for name in names for match in _matches(name) or [name]]


def _matches(name: str) -> list[str]:
    # A file may be called part[1].txt.
    return [] if os.path.lexists(name) else sorted(glob.glob(name))  # noqa: PTH207
