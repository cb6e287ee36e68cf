"""The name of an image: a hash of this build and of all that decides what the image holds."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from blake3 import blake3

from isotok import _native
from isotok.sources.locate import Located

_BLOCK = 1 << 17
_LARGEST_FILE = 1 << 29
_CODE = (".py", ".json")


def key_of(*facts: object, data: Iterable[bytes] = ()) -> str:
    digest = blake3(_BUILD + ascii(facts).encode())
    for part in data:
        digest.update(len(part).to_bytes(8, "little"))
        digest.update(part)
    return digest.hexdigest()


def key_of_files(found: Located, *facts: object) -> str | None:
    """By the content of each file that a reader may open; None if one cannot be read."""
    try:
        contents = [(name, _content(found.path.parent / name)) for name in found.read_names()]
    except OSError:
        return None
    return key_of(found.name, found.whole_folder, contents, *facts)


def _content(path: Path) -> bytes | None:
    if not os.path.lexists(path):
        return None
    # Reading a pipe would use it up, and a model's weights that were named by mistake take minutes.
    if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
        raise OSError
    digest, block = blake3(), memoryview(bytearray(_BLOCK))
    with path.open("rb", buffering=0) as file:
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
