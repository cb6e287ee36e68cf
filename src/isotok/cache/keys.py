"""The name of an image: a hash of this build and of all that decides what the image holds."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from stat import S_ISREG

from blake3 import blake3

from isotok import _native
from isotok.errors import IsotokError
from isotok.io.gguf import is_gguf_start, read_metadata
from isotok.sources.locate import Located

_HEAD = 32
_BLOCK = 1 << 17
_LARGEST_FILE = 1 << 29
# No file system's clock is coarser, so a later change gives a file this old another time.
_SETTLED_NANOSECONDS = 3 * 10**9
_CODE = (".py", ".json")


def key_of(*facts: object, data: Iterable[bytes] = ()) -> str:
    digest = blake3(_BUILD + ascii(facts).encode())
    for part in data:
        digest.update(len(part).to_bytes(8, "little"))
        digest.update(part)
    return digest.hexdigest()


class FileKeys:
    """For one load, which asks before and after it reads. A file at rest is hashed only once."""

    def __init__(self) -> None:
        self._hashes: dict[tuple[object, ...], bytes] = {}

    def of(self, found: Located, *facts: object) -> str | None:
        """By the content of each file that a reader may open; None if one cannot be read."""
        try:
            hashes = [(name, self._hash(found.path.parent / name)) for name in found.read_names()]
        except (OSError, IsotokError):
            return None
        return key_of(found.name, found.whole_folder, hashes, *facts)

    def _hash(self, path: Path) -> bytes | None:
        if not os.path.lexists(path):
            return None
        now, status = time.time_ns(), path.stat()
        # Reading a pipe would use it up.
        if not S_ISREG(status.st_mode):
            raise OSError
        times = status.st_mtime_ns, status.st_ctime_ns
        state = path, status.st_ino, status.st_size, times
        digest = self._hashes.get(state) or _content_hash(path)
        if now - max(times) > _SETTLED_NANOSECONDS:
            self._hashes[state] = digest
        return digest


def _content_hash(path: Path) -> bytes:
    """Of a GGUF file, only the metadata counts."""
    digest, block = blake3(), memoryview(bytearray(_BLOCK))
    with path.open("rb", buffering=0) as file:
        if is_gguf_start(file.read(_HEAD)):
            return blake3(read_metadata(path).data).digest()
        # A model's weights, named by mistake, would take minutes.
        if file.seek(0, os.SEEK_END) > _LARGEST_FILE:
            raise OSError
        file.seek(0)
        while size := file.readinto(block):
            digest.update(block[:size])
    return digest.digest()


def _build() -> bytes:
    """As for Python's own bytecode, code is known by its size and time, so an edit counts too."""
    native = os.stat(_native.__file__)  # noqa: PTH116
    files = sorted(_code_files(str(Path(__file__).parent.parent)))
    return blake3(ascii((sys.version, native.st_size, native.st_mtime_ns, files)).encode()).digest()


def _code_files(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if entry.name.endswith(_CODE):
            yield entry.name, entry.stat().st_size, entry.stat().st_mtime_ns
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _code_files(entry.path)


# On import: an upgrade after that must not lend its key to the code that is running.
_BUILD = _build()
