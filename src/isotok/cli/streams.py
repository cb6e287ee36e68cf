"""The standard streams of the process, any of which may be closed or have lost its reader."""

import errno
import io
import os
import sys
from typing import Any


class _Unfailing(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def prepare() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        # A stream that was closed at the start, as by `2>&-`.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115 (it stays open)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Input is read as UTF-8 whatever the locale, and with its line ends, so output must be too.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # Windows' console takes characters, not bytes, through a class of Python's own.
    is_windows = sys.platform == "win32"
    if isinstance(sys.stderr, io.TextIOWrapper) and not (is_windows and sys.stderr.isatty()):
        # A line of progress that nobody reads, ours or a library's, must not end hours of work.
        buffer = io.BufferedWriter(_Unfailing(sys.stderr.fileno(), "w", closefd=False))
        encoding = "utf-8" if is_windows else sys.stderr.encoding
        sys.stderr = io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=True)


def has_lost_reader(error: Exception) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        # That is how the C library reports a closed pipe there.
        return error.filename is None and error.winerror is None
    return isinstance(error, BrokenPipeError)


def finish() -> None:
    """Write what is left, or drop it: Python would try again as it exits, and complain."""
    try:
        sys.stdout.flush()
    except (OSError, KeyboardInterrupt):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.stderr.flush()
