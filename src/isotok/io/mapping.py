"""Files in memory, thousands at a time.

Before Python 3.13, each `mmap.mmap` holds a file descriptor, and a process may have only 256.
"""

import os
from collections.abc import Callable
from pathlib import Path

from isotok._native import Mapping


def mapped(
    path: Path, *, whole: bool = False, only_if: Callable[[os.stat_result], bool] | None = None
) -> memoryview:
    """The file's bytes, read-only. They stay mapped for as long as anything views them.

    `whole` says that all of them will be read. `only_if` judges the very file that was opened.
    """
    with path.open("rb") as file:
        if only_if and not only_if(os.fstat(file.fileno())):
            raise PermissionError(path)
        return memoryview(Mapping(file.fileno(), whole))
