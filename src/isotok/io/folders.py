"""Whether a folder may be written to, found out before the work that would fill it."""

import os
from collections.abc import Callable
from pathlib import Path

from isotok.arguments import switch
from isotok.errors import SourceError


def check_output(folder: Path, force: bool, content: str, is_ours: Callable[[Path], bool]) -> None:
    """`content` names what `force` replaces. Entries that `is_ours` holds for do not count."""
    force = switch("force", force)
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        fault = "writable" if nearest.is_dir() else "a folder"
        raise SourceError(f"Cannot write to {folder}: {nearest} is not {fault}; choose another.")
    if nearest == folder and not (force or all(map(is_ours, folder.iterdir()))):
        raise SourceError(
            f"{folder} holds files; choose another folder, or replace the {content} in it with "
            "force=True (--force on the command line)."
        )
