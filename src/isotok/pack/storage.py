"""Files by name: a local path, or a URI of one of Arrow's file systems."""

import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO, NamedTuple, cast

from isotok.errors import SourceError
from isotok.extras import require

_URI = re.compile(r"([a-z][a-z0-9+]+://[^/?]*)([^?]*)(.*)", re.DOTALL)


class Status(NamedTuple):
    is_folder: bool
    # None for what can be read only once, such as a pipe.
    size: int | None
    modified: int | None


def is_uri(name: str) -> bool:
    return bool(_URI.fullmatch(name))


def split_query(name: str) -> tuple[str, str]:
    """A URI's options, such as `?region=...`, apart from what comes before them."""
    match = _URI.fullmatch(name)
    return (match[1] + match[2], match[3]) if match else (name, "")


def join(folder: str, name: str) -> str:
    path, query = split_query(folder)
    return f"{path.rstrip('/')}/{name}{query}"


def status(name: str) -> Status | None:
    if is_uri(name):
        system, path = _locate(name)
        info = system.get_file_info(path)
        missing = info.type == _arrow().FileType.NotFound
        return None if missing else Status(not info.is_file, info.size, info.mtime_ns)
    try:
        found = Path(name).stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    size = found.st_size if stat.S_ISREG(found.st_mode) else None
    return Status(stat.S_ISDIR(found.st_mode), size, found.st_mtime_ns)


def files_under(folder: str) -> Iterator[str]:
    """The path from `folder` of each file at any depth, but for hidden files and folders."""
    if is_uri(folder):
        system, root = _locate(folder)
        for info in system.get_file_info(_arrow().FileSelector(root, recursive=True)):
            path = info.path.removeprefix(root)
            if info.is_file and "/." not in path:
                yield path.lstrip("/")
        return
    for entry in Path(folder).iterdir():
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from (f"{entry.name}/{path}" for path in files_under(str(entry)))
        else:
            yield entry.name


def open_file(name: str) -> BinaryIO:
    if not is_uri(name):
        return Path(name).open("rb")
    system, path = _locate(name)
    return cast(BinaryIO, system.open_input_file(path))


def read(name: str) -> bytes | None:
    if status(name) is None:
        return None
    with open_file(name) as file:
        return file.read()


def make_folder(name: str) -> None:
    if is_uri(name):
        system, path = _locate(name)
        system.create_dir(path)
    else:
        Path(name).mkdir(parents=True, exist_ok=True)


def remove_folder(name: str) -> None:
    if is_uri(name):
        system, path = _locate(name)
        system.delete_dir(path)
    else:
        # A worker of a run that was killed may still be tidying up.
        shutil.rmtree(name, ignore_errors=True)


def publish(local: Path, name: str, staging: str) -> None:
    """Move a local file to `name`, where it appears whole or not at all."""
    if not is_uri(name):
        local.replace(name)
        return
    system, path = _locate(name)
    staged = _locate(join(staging, uuid.uuid4().hex))[1]
    with local.open("rb") as source, system.open_output_stream(staged, compression=None) as sink:
        shutil.copyfileobj(source, sink, 1 << 22)
    system.move(staged, path)
    local.unlink()


def absolute(name: str) -> str:
    return name if is_uri(name) else str(Path(name).resolve())


def without_secrets(name: str) -> str:
    """A URI may hold keys, which belong in no manifest and no message."""
    return re.sub(r"://[^/]*@", "://", split_query(name)[0]) if is_uri(name) else name


def _arrow() -> ModuleType:
    return require("pyarrow.fs", extra="tables", purpose="A path given as a URI")


def _locate(uri: str) -> tuple[Any, str]:
    match = _URI.fullmatch(uri)
    assert match is not None
    system, root = _file_system(f"{match[1]}/{match[3]}")
    return system, root.rstrip("/") + match[2].rstrip("/")


@cache
def _file_system(root: str) -> tuple[Any, str]:
    # Unasked, the S3 client would query the machine's cloud metadata address.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    try:
        return cast(tuple[Any, str], _arrow().FileSystem.from_uri(root))
    except ValueError:
        raise SourceError(
            f"Arrow cannot open {without_secrets(root)}; give a local path, or a URI such as "
            "s3://bucket/folder."
        ) from None
