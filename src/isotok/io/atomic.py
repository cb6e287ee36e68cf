"""Files that appear whole or not at all."""

import os
import re
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from isotok.errors import SourceError, unwritable

_STAGING_NAME = re.compile(r"\.[0-9a-f]{32}\.tmp")
# A virus scanner or an indexer holds a new file for a moment.
_PAUSES_IN_SECONDS = (0.01, 0.03, 0.1, 0.3, 0.6)


def is_staging(path: Path) -> bool:
    """True for a temporary file of `write_all`, which a killed process leaves behind."""
    return bool(_STAGING_NAME.fullmatch(path.name))


def sync(paths: Iterable[Path]) -> None:
    for path in paths:
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def move_all(staged: Mapping[Path, Path], *, synced: bool = True) -> None:
    """Give each name its finished file. If `synced`, a power cut cannot leave one half written."""
    if synced:
        sync(staged.values())
    if sys.platform == "win32":
        for path in (*staged, *staged.values()):
            _await_closed(path)
    for path, temporary in staged.items():
        _replace(path, temporary)


def _await_closed(path: Path) -> None:
    """Windows moves no file that is open, which must show before any other is replaced."""
    for pause in (*_PAUSES_IN_SECONDS, None):
        try:
            with suppress(FileNotFoundError):
                path.rename(path)
            return
        except PermissionError:
            if pause is None:
                raise
            time.sleep(pause)


def _replace(path: Path, temporary: Path) -> None:
    try:
        temporary.replace(path)
    except PermissionError:
        if not (sys.platform == "win32" and path.is_file() and os.access(path, os.W_OK)):
            raise
        # Windows replaces no file that is mapped, but lets it have another name.
        aside = path.rename(_staging_path(path))
        try:
            temporary.replace(path)
        except BaseException:
            aside.rename(path)
            raise
        with suppress(OSError):
            aside.unlink()


def _staging_path(path: Path) -> Path:
    return path.parent / f".{os.urandom(16).hex()}.tmp"


def write_all(
    files: Mapping[Path, bytes],
    *,
    synced: bool = True,
    mode: int = 0o666,
) -> list[Path]:
    """No file is replaced until all are on disk under temporary names.

    They appear in order, so the main file goes last; the list that is returned has it first.
    """
    staged = {path: _staging_path(path) for path in files}
    try:
        for path, data in files.items():
            if path.is_dir():
                raise SourceError(f"Cannot write {path}: it is a folder; choose another name.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(staged[path], "wb", opener=partial(os.open, mode=mode)) as file:
                file.write(data)
        move_all(staged, synced=synced)
    except SourceError:
        raise
    except OSError as error:
        path = next((name for name in files if str(name) == error.filename), path)
        cause = f"{path.parent} is a file" if isinstance(error, FileExistsError) else error.strerror
        raise unwritable(path, cause) from error
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()
    return list(reversed(list(files)))
