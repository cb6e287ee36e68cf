"""Where images are kept, for whom, and how many."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from isotok.errors import InputError, SourceError, describe

SUFFIX = ".image"
_DEFAULT_MEGABYTES = 1000
# A temporary file of this age has no writer any more.
_ABANDONED_SECONDS = 3600


def folder() -> Path:
    """The folder of the images, which need not exist."""
    root = os.environ.get("ISOTOK_CACHE_DIR") or _user_cache()
    return Path(os.path.expanduser(root), "images")  # noqa: PTH111 - Path's own raises without a home


def _user_cache() -> Path:
    # Importing platformdirs would add a tenth or more to a warm start.
    if sys.platform == "win32":
        root = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        root = "~/Library/Caches"
    else:
        root = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(root, "isotok")


def limit() -> int:
    """In bytes. 0 turns the cache off."""
    setting = os.environ.get("ISOTOK_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not (setting.isdecimal() and len(setting) < 16):
        raise InputError(
            f"ISOTOK_CACHE_MB is {setting!r}; set it to a whole number, or to 0 for no cache."
        )
    return int(setting) * 1_000_000


def size() -> int:
    """The bytes that the images take."""
    return sum(status.st_size for status, _ in _files())


def clear() -> None:
    """Delete every image. Processes that have one mapped go on as they are."""
    failures = []
    for _, path in _files():
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            failures.append(error)
    if failures:
        way_out = "Check the folder's permissions."
        if sys.platform == "win32":
            way_out = "Windows keeps one that is loaded; end the programs that use isotok."
        raise SourceError(
            f"{len(failures)} of the images cannot be deleted. {describe(failures[0])} {way_out}"
        ) from failures[0]


def trim() -> None:
    """Deletes the images that were used least lately, until the rest are within the limit."""
    room = limit()
    for status, path in sorted(_files(), key=lambda file: -file[0].st_mtime_ns):
        is_image = path.suffix == SUFFIX
        room -= status.st_size * is_image
        if room < 0 if is_image else time.time() - status.st_mtime > _ABANDONED_SECONDS:
            with suppress(OSError):
                path.unlink()


def _files() -> list[tuple[os.stat_result, Path]]:
    """Only what isotok wrote, in case the folder is also someone else's."""
    from isotok.io.atomic import is_staging

    found = []
    for path in folder().glob("*"):
        if is_staging(path) or (path.suffix == SUFFIX and len(path.stem) == 64):
            # Another process may be deleting it.
            with suppress(OSError):
                found.append((path.stat(), path))
    return found
