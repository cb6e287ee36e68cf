"""One file from a URL, through a cache that need not be writable."""

import errno
import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from isotok.io.atomic import write_all

_TIMEOUT_SECONDS = 20
_CANNOT_STORE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT)


class UnsoundDownloadError(Exception):
    """The server answered, but not with the file."""


def download(url: str) -> bytes:
    import pooch  # type: ignore[import-untyped]

    content = io.BytesIO()
    pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(url, content, None)
    return content.getvalue()


def cached_download(url: str, path: Path | None, is_sound: Callable[[bytes], bool]) -> bytes:
    """What `path` holds if that is sound, and otherwise what `url` serves, which is kept there.

    A failure of the network is an OSError.
    """
    with suppress(OSError):
        if path and is_sound(data := path.read_bytes()):
            return data
    # `pooch.retrieve` needs a writable cache, and leaves a file that no other user can read.
    if not is_sound(data := download(url)):
        raise UnsoundDownloadError
    # A cache that cannot be written costs only the next download.
    with suppress(OSError):
        write_all({path: data} if path else {})
    return data


def http_status(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def cause_of(error: BaseException) -> str:
    """Why a download failed, in a few words. HTTP libraries wrap that in several layers."""
    if status := http_status(error):
        return f"HTTP {status}"
    import socket

    inner: BaseException | None = error
    while inner and not isinstance(inner, ConnectionError | TimeoutError | socket.gaierror):
        inner = inner.__cause__ or inner.__context__
    error = inner or error
    words = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    return words or type(error).__name__


def is_storage_error(error: BaseException) -> bool:
    """Whether the disk is at fault, and not the network."""
    return isinstance(error, OSError) and error.errno in _CANNOT_STORE
