"""One file of the cache: a pickle whose native objects are views of the tables before it.

    checksum (16 bytes), the pickle's size (8), zeros up to 64 | tables | pickle

The checksum covers the key and all that follows it, so a file that is cut, damaged or renamed is
as good as missing. A file is only ever replaced whole, so a mapping of it never changes.
"""

import io
import os
import pickle
from collections.abc import Iterable
from contextlib import suppress
from itertools import repeat
from typing import Any

import xxhash

from isotok import _native
from isotok.cache.folder import SUFFIX, folder, limit, trim
from isotok.io.mapping import mapped, seems_private

_CHECKSUM, _HEADER = 16, 64


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        # The one buffer is a stand-in for the tables, which `read` puts in its place.
        super().__init__(file, pickle.HIGHEST_PROTOCOL, buffer_callback=lambda _: None)
        self.layout = _native.FileLayout()

    def reducer_override(self, value: Any) -> Any:
        if type(value).__module__ != _native.__name__ or not hasattr(type(value), "place"):
            return NotImplemented
        return _view, (type(value), value.place(self.layout), pickle.PickleBuffer(b""))


def _view(kind: Any, placed: bytes, tables: memoryview) -> Any:
    return kind.mapped(placed, tables)


def write(key: str, content: object) -> None:
    """A cache that cannot be written costs only time."""
    from isotok.io.atomic import write_all

    pickled = io.BytesIO()
    writer = _Writer(pickled)
    writer.dump(content)
    size = pickled.tell().to_bytes(8, "little").ljust(_HEADER - _CHECKSUM, b"\0")
    parts = [memoryview(size), *writer.layout.parts(), pickled.getbuffer()]
    # A user without a home must not get a folder called ~.
    if _CHECKSUM + sum(map(len, parts)) > limit() or str(folder()).startswith("~"):
        return
    with suppress(OSError):
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        if seems_private(folder().stat()):
            path = folder() / (key + SUFFIX)
            # Written in one piece, the file stays in memory in huge pages, as its tables were.
            image = b"".join([_checksum(key, parts), *parts])
            write_all({path: image}, synced=False, mode=0o600)
            trim()


def read(key: str) -> Any:
    """What `write` stored under the key, or None."""
    path = folder() / (key + SUFFIX)
    try:
        image = mapped(path, whole=True, private=True)
    except OSError:
        return None
    if image[:_CHECKSUM] != _checksum(key, [image[_CHECKSUM:]]):
        return None
    with suppress(OSError):
        os.utime(path)
    pickled = image[-int.from_bytes(image[_CHECKSUM : _CHECKSUM + 8], "little") :]
    return pickle.loads(pickled, buffers=repeat(image[_HEADER:]))


def _checksum(key: str, parts: Iterable[memoryview]) -> bytes:
    digest = xxhash.xxh3_128(key.encode())
    for part in parts:
        digest.update(part)
    return digest.digest()
