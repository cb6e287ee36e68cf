"""Files in memory, thousands at a time.

Before Python 3.13, each `mmap.mmap` holds a file descriptor, and a process may have only 256.
"""

import os
import sys
from pathlib import Path

from isotok import _native


def seems_private(status: os.stat_result) -> bool:
    """Whether it is the user's, and nobody else's to write. On Windows a status does not tell."""
    if sys.platform == "win32":
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def mapped(path: Path, *, whole: bool = False, private: bool = False) -> memoryview:
    """The file's bytes, read-only. They stay mapped for as long as anything views them.

    `whole` says that all of them will be read. With `private`, the very file that was opened must
    be so.
    """
    with path.open("rb") as file:
        if sys.platform == "win32":
            import msvcrt

            handle = msvcrt.get_osfhandle(file.fileno())
            is_private = _native.is_private(handle)
        else:
            handle = file.fileno()
            is_private = seems_private(os.fstat(handle))
        if private and not is_private:
            raise PermissionError(path)
        return memoryview(_native.Mapping(handle, whole))
