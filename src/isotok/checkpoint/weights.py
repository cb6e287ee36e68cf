"""safetensors files, copied a block at a time.

A file is the length of its header in 8 bytes, a JSON header that gives each tensor's place, and
the tensors' bytes. The library checks a file, but writes one only from tensors that are all in
memory.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import orjson

from isotok.checkpoint.libraries import library
from isotok.errors import FormatError, SourceError, brief
from isotok.io.files import read_settings, refuse_pointer
from isotok.io.progress import Progress
from isotok.sources.folder import Folder

SINGLE = "model.safetensors"
INDEX = "model.safetensors.index.json"

_METADATA = "__metadata__"
_LENGTH_BYTES = 8
_BLOCK_BYTES = 1 << 23


class Stored(NamedTuple):
    """One tensor, whose bytes are `start` to `end` of the file."""

    name: str
    path: Path
    dtype: str
    shape: tuple[int, ...]
    start: int
    end: int


class Rows(NamedTuple):
    """A tensor's new entries along `axis`: each an old index, or None for the next of `fresh`."""

    axis: int
    sources: Sequence[int | None]
    # The bytes of a tensor like the old one, with an entry along `axis` for each None.
    fresh: bytes = b""


class Shard(NamedTuple):
    metadata: dict[str, str] | None
    tensors: list[Stored]


class Weights:
    def __init__(self, folder: Folder) -> None:
        # As in transformers, a single file wins over an index.
        index = None if folder.find(SINGLE) else folder.find(INDEX)
        self._index = read_settings(index) if index else None
        self.shards = {name: _read(_shard(folder, name)) for name in self._shard_names()}
        self.tensors = {t.name: t for shard in self.shards.values() for t in shard.tensors}

    def _shard_names(self) -> list[str]:
        if self._index is None:
            return [SINGLE]
        places = self._index.child("weight_map")
        for tensor in places.values:
            name = places.need(tensor, str)
            if name != Path(name).name or not name.endswith(".safetensors"):
                raise places.error(f"must name a shard beside it, not {brief(name)}", tensor)
        return sorted(set(places.values.values()))

    def write(self, folder: Path, changes: Mapping[str, Rows], progress: Progress) -> None:
        """Files of the same names, in which the tensors of `changes` have other rows."""
        total = sum(_size(tensor, changes.get(name)) for name, tensor in self.tensors.items())
        done = 0
        for name, shard in self.shards.items():
            with (folder / name).open("wb") as file:
                file.write(_header(shard, changes))
                for tensor in shard.tensors:
                    for block in blocks(tensor, changes.get(tensor.name)):
                        done += file.write(block)
                        progress("Writing weights", done, total)
        if self._index:
            totals = {**self._index.get("metadata", dict[str, Any]()), "total_size": total}
            if isinstance(totals.get("total_parameters"), int):
                totals["total_parameters"] += self.parameters(changes) - self.parameters({})
            index = {**self._index.values, "metadata": totals}
            (folder / INDEX).write_bytes(orjson.dumps(index, option=orjson.OPT_INDENT_2))

    def parameters(self, changes: Mapping[str, Rows]) -> int:
        """Older files also store positions and masks, which are no parameters."""
        learnt = (t for t in self.tensors.values() if t.dtype not in ("I64", "BOOL"))
        return sum(math.prod(shape(tensor, changes.get(tensor.name))) for tensor in learnt)


def _shard(folder: Folder, name: str) -> Path:
    if path := folder.find(name):
        return path
    raise SourceError(f"{folder} lacks {name}, which holds a part of its weights; fetch it again.")


def _read(path: Path) -> Shard:
    safetensors = library("safetensors")
    with path.open("rb") as file:
        refuse_pointer(path, file.peek())
        length = file.read(_LENGTH_BYTES)
        try:
            safetensors.safe_open(path, "numpy")
        except safetensors.SafetensorError as error:
            raise FormatError(
                f"{path} is cut short or damaged ({error}); fetch it again."
            ) from error
        header = orjson.loads(file.read(int.from_bytes(length, "little")))
        first = file.tell()
    metadata = header.pop(_METADATA, None)
    tensors = (
        Stored(name, path, t["dtype"], tuple(t["shape"]), *(first + n for n in t["data_offsets"]))
        for name, t in header.items()
    )
    # Writers put the widest types first, so in this order every tensor stays aligned.
    return Shard(metadata, sorted(tensors, key=lambda tensor: (tensor.start, tensor.end)))


def shape(tensor: Stored, rows: Rows | None) -> tuple[int, ...]:
    if rows is None:
        return tensor.shape
    return (*tensor.shape[: rows.axis], len(rows.sources), *tensor.shape[rows.axis + 1 :])


def _size(tensor: Stored, rows: Rows | None) -> int:
    size = tensor.end - tensor.start
    return size if rows is None else size // tensor.shape[rows.axis] * len(rows.sources)


def _header(shard: Shard, changes: Mapping[str, Rows]) -> bytes:
    header: dict[str, Any] = {} if shard.metadata is None else {_METADATA: shard.metadata}
    end = 0
    for tensor in shard.tensors:
        rows = changes.get(tensor.name)
        start, end = end, end + _size(tensor, rows)
        place = {"shape": shape(tensor, rows), "data_offsets": (start, end)}
        header[tensor.name] = {"dtype": tensor.dtype, **place}
    data = orjson.dumps(header)
    data += b" " * (-len(data) % _LENGTH_BYTES)
    return len(data).to_bytes(_LENGTH_BYTES, "little") + data


def blocks(tensor: Stored, rows: Rows | None) -> Iterator[bytes]:
    """The bytes of the tensor, or of the one that `rows` makes of it."""
    with tensor.path.open("rb") as file:
        if rows is None:
            yield from _copied(file, tensor.start, tensor.end - tensor.start)
            return
        # Seen as (outer, axis, inner), each outer index has adjacent rows of `width` bytes.
        outer, count = math.prod(tensor.shape[: rows.axis]), tensor.shape[rows.axis]
        width = (tensor.end - tensor.start) // (outer * count)
        ranges, used = _ranges(rows.sources), 0
        for start in range(tensor.start, tensor.end, count * width):
            for first, length in ranges:
                if first is None:
                    yield rows.fresh[used : (used := used + length * width)]
                else:
                    yield from _copied(file, start + first * width, length * width)


def _ranges(sources: Iterable[int | None]) -> list[tuple[int | None, int]]:
    """[4, 5, 6, None, None, 9] gives (4, 3), (None, 2), (9, 1)."""
    ranges: list[tuple[int | None, int]] = []
    following: int | None = -1
    for source in sources:
        if source == following:
            ranges[-1] = ranges[-1][0], ranges[-1][1] + 1
        else:
            ranges.append((source, 1))
        following = None if source is None else source + 1
    return ranges


def _copied(file: BinaryIO, start: int, size: int) -> Iterator[bytes]:
    file.seek(start)
    while size:
        if not (block := file.read(min(size, _BLOCK_BYTES))):
            raise SourceError(f"{file.name} changed while it was read; run the command again.")
        size -= len(block)
        yield block
