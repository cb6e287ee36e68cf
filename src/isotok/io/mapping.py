"""Files in memory, thousands at a time.

Before Python 3.13, each `mmap.mmap` holds a file descriptor, and a process may have only 256.
"""

from pathlib import Path

from isotok._native import Mapping


def mapped(path: Path) -> memoryview:
    """The file's bytes, read-only. They stay mapped for as long as anything views them."""
    with path.open("rb") as file:
        return memoryview(Mapping(file.fileno(), False))
