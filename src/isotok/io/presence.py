"""Whether a local file is there. Where the system refuses to tell, that is an `OSError`.

From Python 3.14, `Path.exists` and `Path.is_file` say no instead, and a file that may not be read
would pass for one that was never written.
"""

import os
import stat
from pathlib import Path


def stat_of(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    # A ValueError is about a name that no file can have.
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None


def exists(path: Path) -> bool:
    return stat_of(path) is not None


def is_file(path: Path) -> bool:
    found = stat_of(path)
    return found is not None and stat.S_ISREG(found.st_mode)
