"""A shard while it is being written: a local file each for its ids, their mask and the starts."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isotok.pack.encoding import Encoded

START = np.dtype("<i8")
MASK_TYPE = np.dtype("u1")
NPY_HEADER_BYTES = 128


class Column:
    """An array in a file, after room for a header."""

    def __init__(self, path: Path, dtype: np.dtype[Any], header_bytes: int) -> None:
        self.path = path
        self.dtype = dtype
        self.size = 0
        self._header_bytes = header_bytes
        path.write_bytes(bytes(header_bytes))

    def append(self, values: NDArray[Any]) -> None:
        with self.path.open("ab") as file:
            file.write(values.astype(self.dtype, copy=False).data)
        self.size += len(values)

    def truncate(self, size: int) -> None:
        with self.path.open("r+b") as file:
            file.truncate(self._offset(size))
        self.size = size

    def read(self, start: int, end: int) -> NDArray[Any]:
        # A memory map would count as this process's memory.
        count = min(end, self.size) - start
        return np.fromfile(self.path, self.dtype, count, offset=self._offset(start))

    def write_npy_header(self) -> None:
        # numpy's own writer chooses the header's length, and the room for it is fixed.
        fields = {"descr": self.dtype.str, "fortran_order": False, "shape": (self.size,)}
        text = repr(fields).encode().ljust(NPY_HEADER_BYTES - 11) + b"\n"
        with self.path.open("r+b") as file:
            file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text)

    def _offset(self, index: int) -> int:
        return self._header_bytes + index * self.dtype.itemsize


class Spool:
    def __init__(
        self, folder: Path, dtype: np.dtype[Any], header_bytes: int, is_chat: bool
    ) -> None:
        self.folder = folder
        self.ids = Column(folder / "ids", dtype, header_bytes)
        self.columns = [self.ids]
        if is_chat:
            self.columns.append(Column(folder / "mask", MASK_TYPE, header_bytes))
        self.starts = Column(folder / "starts", START, header_bytes)
        self.starts.append(np.zeros(1, START))
        self._last_end = 0

    @property
    def documents(self) -> int:
        return self.starts.size - 1

    def add(self, encoded: Encoded) -> None:
        if encoded.drops_open:
            self.ids.truncate(self._last_end)
        if len(encoded.ends):
            self.starts.append(encoded.ends + self.ids.size)
            self._last_end = int(encoded.ends[-1]) + self.ids.size
        self.ids.append(encoded.ids)
        if encoded.mask is not None:
            self.columns[-1].append(encoded.mask)

    def bounds(self, documents: int = 1 << 18) -> Iterator[NDArray[np.int64]]:
        """The starts of so many documents at a time, and the end of the last of them."""
        for first in range(0, self.documents, documents):
            yield self.starts.read(first, first + documents + 1)
