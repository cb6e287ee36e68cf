"""Which files a corpus consists of, and how they are shared out among shards."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Literal, NamedTuple, get_args

from isotok.errors import InputError, SourceError, as_source_errors
from isotok.pack import parquet_input, storage

InputFormat = Literal["text", "jsonl", "parquet"]
Compression = Literal["gzip", "zstd"]
StrPath = str | os.PathLike[str]

STANDARD_INPUT = "-"
_FORMATS: dict[str, InputFormat] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_COMPRESSIONS: dict[str, Compression] = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}
# What Spark and Windows leave beside the data.
_LITTER = {"_SUCCESS", "_metadata", "_common_metadata", "Thumbs.db", "desktop.ini"}
_WILDCARD = re.compile(r"[*?[]")


class InputFile(NamedTuple):
    # As the user would know it; `location` is the same from any working directory.
    name: str
    location: str
    format: InputFormat
    compression: Compression | None
    size: int | None
    modified: int | None


class Part(NamedTuple):
    """The JSONL lines that begin in a range of bytes, or a range of Parquet row groups."""

    file: InputFile
    size: int
    start: int = 0
    end: int | None = None
    # The most of a Parquet part that must be read in one go.
    page_bytes: int = 0


@as_source_errors()
def find_files(
    inputs: StrPath | Iterable[StrPath], input_format: InputFormat | None, output: str | None = None
) -> list[InputFile]:
    """The files of each input in turn, those of a folder or glob by name, none from `output`."""
    if input_format not in (None, *get_args(InputFormat)):
        raise InputError(f"the input format is text, jsonl or parquet, not {input_format!r}.")
    files = []
    for given in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        argument = os.fspath(given)
        found = [_describe(name, input_format) for name in _expand(argument)]
        shown = storage.without_secrets(argument)
        outside = [file for file in found if not (output and _is_inside(file.location, output))]
        if found and not outside:
            raise InputError(f"{shown} is in the output folder; choose an empty one.")
        _check_found(shown, outside)
        files += outside
    return files


def plan_units(files: Sequence[InputFile], shard_bytes: int, field: str) -> list[list[Part]]:
    """The parts of each shard: either whole files or one part of a large one.

    Nothing but the files and the arguments decides them.
    """
    units: list[list[Part]] = []
    room = -1
    for file in files:
        parts = list(_divide(file, shard_bytes, field))
        if len(parts) > 1:
            units += ([part] for part in parts)
            room = -1
        elif parts[0].size > room:
            units.append(parts)
            room = shard_bytes - parts[0].size
        else:
            units[-1] += parts
            room -= parts[0].size
    return units


def _divide(file: InputFile, shard_bytes: int, field: str) -> Iterator[Part]:
    size = file.size or 0
    if file.format == "parquet":
        for groups in parquet_input.divide(file.location, file.name, field, shard_bytes):
            yield Part(file, groups.stored_bytes, groups.start, groups.end, groups.page_bytes)
    elif file.format == "jsonl" and not file.compression and size > shard_bytes:
        for start in range(0, size, shard_bytes):
            end = min(start + shard_bytes, size)
            yield Part(file, end - start, start, end)
    else:
        yield Part(file, size)


def _expand(argument: str) -> Iterator[str]:
    if argument == STANDARD_INPUT or storage.status(argument):
        matches = [argument]
    elif _WILDCARD.search(storage.split_query(argument)[0]):
        matches = _glob(argument)
    else:
        raise SourceError(f"{storage.without_secrets(argument)}: No such file or directory.")
    names = set()
    for match in matches:
        status = storage.status(match)
        if match != STANDARD_INPUT and status and status.is_folder:
            paths = storage.files_under(match)
            names |= {storage.join(match, p) for p in paths if PurePosixPath(p).name not in _LITTER}
        else:
            names.add(match)
    return iter(sorted(names))


def _glob(pattern: str) -> list[str]:
    if not storage.is_uri(pattern):
        return glob.glob(pattern, recursive=True)  # noqa: PTH207 (Path takes no absolute pattern)
    path, query = storage.split_query(pattern)
    root = _WILDCARD.split(path)[0].rpartition("/")[0]
    wanted = path[len(root) + 1 :].split("/")
    paths = storage.files_under(root + query)
    return [storage.join(root + query, p) for p in paths if _matches(p.split("/"), wanted)]


def _matches(names: list[str], patterns: list[str]) -> bool:
    if not patterns:
        return True
    if patterns[0] == "**":
        return any(_matches(names[skip:], patterns[1:]) for skip in range(len(names)))
    return bool(names) and fnmatchcase(names[0], patterns[0]) and _matches(names[1:], patterns[1:])


def _describe(name: str, input_format: InputFormat | None) -> InputFile:
    shown = storage.without_secrets(name)
    path = PurePosixPath(shown.lower())
    compression = _COMPRESSIONS.get(path.suffix)
    suffix = (path.with_suffix("") if compression else path).suffix
    kind = input_format or _FORMATS.get(suffix, "text")
    if name == STANDARD_INPUT:
        return InputFile("standard input", name, kind, None, None, None)
    status = storage.status(name)
    if status is None:
        raise SourceError(f"{shown} is a link to nothing; remove it, or restore its target.")
    if not storage.is_uri(name):
        shown = str(PurePosixPath(name))
    location = name if status.size is None else storage.absolute(name)
    return InputFile(shown, location, kind, compression, status.size, status.modified)


def _is_inside(location: str, folder: str) -> bool:
    return location.startswith(storage.split_query(folder)[0].rstrip("/") + "/")


def _check_found(argument: str, files: Sequence[InputFile]) -> None:
    if not files:
        raise SourceError(f"found no input files for {argument}; check the path.")
    # A README beside the records would otherwise become a document.
    example = {file.format: file.name for file in reversed(files)}
    if len(example) > 1:
        first, second, *_ = example.values()
        raise InputError(
            f"{argument} holds files of different kinds, such as {first} and {second}; name the "
            "ones you mean with a glob such as '*.jsonl', or pass --input-format."
        )
