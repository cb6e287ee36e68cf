"""Files in memory, thousands at a time.

Before Python 3.13, each `mmap.mmap` holds a file descriptor, and a process may have only 256.
"""

import ctypes
import mmap
import os
import weakref
from pathlib import Path

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64]
_libc.mmap.restype = ctypes.c_ssize_t
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


def mapped(path: Path) -> memoryview:
    """The file's bytes, read-only. They stay mapped for as long as anything views them."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if not size:
            return memoryview(b"")
        address = _libc.mmap(None, size, mmap.PROT_READ, mmap.MAP_SHARED, file.fileno(), 0)
    if address == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(path))
    content = (ctypes.c_char * size).from_address(address)
    # At exit, another thread may still be reading.
    weakref.finalize(content, _libc.munmap, address, size).atexit = False
    return memoryview(content).toreadonly()
