"""Files by name, on this machine or on one of Arrow's file systems.

Arrow is an extra, so local paths do without it.
"""

import io
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, cast

from isotok.errors import SourceError
from isotok.extras import require
from isotok.io import atomic, uris
from isotok.io.presence import stat_of

# Here an object appears only once its upload is complete, and a move is a copy of at most 5 GB.
_OBJECT_STORES = {"s3", "gcs"}
# Each read of an object is a request.
_BUFFER_BYTES = 1 << 18


class Status(NamedTuple):
    is_folder: bool
    # None for what can be read only once, such as a pipe.
    size: int | None
    modified: int | None


def status(name: str) -> Status | None:
    if uris.is_uri(name):
        system, path = _locate(name)
        info = system.get_file_info(path)
        missing = info.type == _arrow().FileType.NotFound
        return None if missing else Status(not info.is_file, info.size, info.mtime_ns)
    if (found := stat_of(Path(name))) is None:
        return None
    size = found.st_size if stat.S_ISREG(found.st_mode) else None
    return Status(stat.S_ISDIR(found.st_mode), size, found.st_mtime_ns)


def files_under(folder: str, *, hidden: bool = False) -> Iterator[str]:
    """The path from `folder` of each file at any depth."""
    if uris.is_uri(folder):
        system, root = _locate(folder)
        selector = _arrow().FileSelector(root, recursive=True, allow_not_found=True)
        for info in system.get_file_info(selector):
            path = info.path.removeprefix(root)
            if info.is_file and (hidden or "/." not in path):
                yield path.lstrip("/")
        return
    for entry in Path(folder).iterdir():
        if entry.name.startswith(".") and not hidden:
            continue
        if entry.is_dir():
            yield from (f"{entry.name}/{path}" for path in files_under(str(entry), hidden=hidden))
        else:
            yield entry.name


class _Stored(io.RawIOBase):
    """Raises a failed read as a SourceError, since Arrow's errors have no number."""

    def __init__(self, stream: Any, name: str) -> None:
        self._stream, self._name = stream, name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return bool(self._stream.seekable())

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._stream.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto(buffer))
        except OSError as error:
            raise SourceError(
                f"cannot read {self._name} ({error.strerror or error}); try again."
            ) from error


def reader(stream: Any, name: str) -> io.BufferedReader:
    """Closing it leaves `stream` open."""
    return io.BufferedReader(_Stored(stream, name), _BUFFER_BYTES)


@contextmanager
def open_file(name: str) -> Iterator[io.BufferedReader]:
    if not uris.is_uri(name):
        with Path(name).open("rb") as file:
            yield file
        return
    system, path = _locate(name)
    with system.open_input_file(path) as stream, reader(stream, uris.without_secrets(name)) as file:
        yield file


def is_failed_read(error: Exception) -> bool:
    """Decoders raise OSError for damaged content too, and only a failed read is worth retrying."""
    return isinstance(error, SourceError) or (isinstance(error, OSError) and bool(error.errno))


def read(name: str) -> bytes | None:
    if status(name) is None:
        return None
    with open_file(name) as file:
        return file.read()


def make_folder(name: str) -> None:
    if uris.is_uri(name):
        system, path = _locate(name)
        system.create_dir(path)
    else:
        Path(name).mkdir(parents=True, exist_ok=True)


def remove(name: str) -> None:
    """A file, or a folder with all that it holds, if it is there."""
    if not (found := status(name)):
        return
    if uris.is_uri(name):
        system, path = _locate(name)
        with suppress(FileNotFoundError):
            (system.delete_dir if found.is_folder else system.delete_file)(path)
    elif found.is_folder:
        # A worker of a run that was killed may still be tidying up.
        shutil.rmtree(name, ignore_errors=True)
    else:
        Path(name).unlink(missing_ok=True)


def publish(local: Path, name: str, staging: str, *, synced: bool = True) -> None:
    """Move a local file to `name`, where it appears whole or not at all.

    It may first be written as `staging`, on the same file system.
    """
    if not uris.is_uri(name):
        atomic.move_all({Path(name): local}, synced=synced)
        return
    system, path = _locate(name)
    is_direct = system.type_name in _OBJECT_STORES
    target = name if is_direct else staging
    written = _locate(target)[1]
    with local.open("rb") as source:
        sink = system.open_output_stream(written, compression=None)
        try:
            with sink:
                shutil.copyfileobj(source, sink, 1 << 22)
        except BaseException:
            # Arrow cannot abandon an upload: closing it has stored the part that was sent.
            with suppress(OSError):
                remove(target)
            raise
    if not is_direct:
        system.move(written, path)
    local.unlink()


def _arrow() -> ModuleType:
    return require("pyarrow.fs", extra="tables", purpose="A path given as a URI")


def _locate(name: str) -> tuple[Any, str]:
    uri = uris.parse(name)
    assert uri is not None
    system, root = _file_system(uri.root)
    return system, root.rstrip("/") + uri.path.rstrip("/")


@cache
def _file_system(root: str) -> tuple[Any, str]:
    try:
        return cast(tuple[Any, str], _arrow().FileSystem.from_uri(root))
    except ValueError:
        # Arrow's own message quotes the URI with its keys.
        raise SourceError(
            f"Arrow cannot open {uris.without_secrets(root)}; give a local path, or a URI such as "
            "s3://bucket/folder with options that Arrow knows."
        ) from None
