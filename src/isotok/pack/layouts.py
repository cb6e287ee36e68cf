"""The three ways to store a shard: how each is written from a spool, and read back."""

import struct
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.errors import UnsupportedError
from isotok.extras import require
from isotok.pack.spool import NPY_HEADER_BYTES, START, Spool

Format = Literal["npy", "megatron", "parquet"]
# Gives the ids of a shard's document.
Lookup = Callable[[int], NDArray[Any]]
# Called often while writing; raises to end the work.
Poll = Callable[[], None]

_MEGATRON_HEADER = struct.Struct("<9sQBQQ")
_MEGATRON_CODES = {"uint16": 8, "int32": 4}
_LENGTH = np.dtype("<i4")
# A row group holds up to twice this many ids, and a longer document takes several rows.
ROW_IDS = 1 << 20


class Layout(NamedTuple):
    suffixes: tuple[str, ...]
    header_bytes: int
    write: Callable[[Spool, Poll], Sequence[Path]]
    open: Callable[[Sequence[Path]], Lookup]


def id_type(layout: Format, vocab_size: int) -> str:
    if layout == "megatron":
        # Megatron-LM's own rule. It has no unsigned 32-bit type.
        return "uint16" if vocab_size < 65500 else "int32"
    return np.min_scalar_type(max(vocab_size - 1, 0)).name


def _write_npy(spool: Spool, poll: Poll) -> list[Path]:
    spool.ids.write_npy_header()
    spool.starts.write_npy_header()
    return [spool.ids.path, spool.starts.path]


def _open_npy(paths: Sequence[Path]) -> Lookup:
    ids, starts = (np.asarray(np.load(path, mmap_mode="r")) for path in paths)
    return lambda index: ids[starts[index] : starts[index + 1]]


def _write_megatron(spool: Spool, poll: Poll) -> list[Path]:
    path, count = spool.folder / "index", spool.documents
    code = _MEGATRON_CODES[spool.ids.dtype.name]
    with path.open("wb") as file:
        # Each document is one sequence. The second count is that of the documents' bounds.
        file.write(_MEGATRON_HEADER.pack(b"MMIDIDX\0\0", 1, code, count, count + 1))
        for values in _megatron_arrays(spool):
            file.write(values.data)
            poll()
    return [spool.ids.path, path]


def _megatron_arrays(spool: Spool) -> Iterator[NDArray[Any]]:
    for bounds in spool.bounds():
        lengths = np.diff(bounds)
        if lengths.max() > np.iinfo(_LENGTH).max:
            raise UnsupportedError(
                f"a document has {lengths.max():,} tokens, more than a Megatron sequence can "
                "hold; divide it, or use --format npy."
            )
        yield lengths.astype(_LENGTH)
    for bounds in spool.bounds():
        yield bounds[:-1] * spool.ids.dtype.itemsize
    for first in range(0, spool.starts.size, ROW_IDS):
        yield np.arange(first, min(first + ROW_IDS, spool.starts.size), dtype=START)


def _open_megatron(paths: Sequence[Path]) -> Lookup:
    data_path, index_path = paths
    index = np.memmap(index_path, mode="r")
    _, _, code, count, _ = _MEGATRON_HEADER.unpack_from(index.data)
    dtype = next(name for name, known in _MEGATRON_CODES.items() if known == code)
    lengths = np.frombuffer(index, _LENGTH, count, _MEGATRON_HEADER.size)
    offsets = np.frombuffer(index, START, count, _MEGATRON_HEADER.size + lengths.nbytes)
    # An empty file cannot be mapped.
    data = np.memmap(data_path, mode="r").data if data_path.stat().st_size else b""
    return lambda index: np.frombuffer(data, dtype, lengths[index], offsets[index])


def _write_parquet(spool: Spool, poll: Poll) -> list[Path]:
    arrow = require("pyarrow", extra="tables", purpose="Writing Parquet")
    parquet = require("pyarrow.parquet", extra="tables", purpose="Writing Parquet")
    ids_type = arrow.list_(arrow.from_numpy_dtype(spool.ids.dtype))
    schema = arrow.schema([("input_ids", ids_type), ("continues", arrow.bool_())])
    path = spool.folder / "table"
    with parquet.ParquetWriter(path, schema, compression="zstd", use_dictionary=False) as writer:
        for bounds, continues in _row_groups(spool):
            offsets = (bounds - bounds[0]).astype(np.int32)
            rows = arrow.ListArray.from_arrays(offsets, spool.ids.read(bounds[0], bounds[-1]))
            writer.write_table(arrow.table([rows, continues], schema=schema))
            poll()
    return [path]


def _row_groups(spool: Spool) -> Iterator[tuple[NDArray[np.int64], NDArray[np.bool_]]]:
    """The bounds of each group's rows, and which rows go on with the one before."""
    for bounds in spool.bounds():
        rows = np.maximum(-(-np.diff(bounds) // ROW_IDS), 1)
        within = np.arange(rows.sum()) - np.repeat(rows.cumsum() - rows, rows)
        starts = np.append(np.repeat(bounds[:-1], rows) + within * ROW_IDS, bounds[-1])
        firsts = np.unique(starts[:-1] // ROW_IDS, return_index=True)[1].tolist()
        for first, end in zip(firsts, [*firsts[1:], len(within)], strict=True):
            yield starts[first : end + 1], within[first:end] > 0


def _open_parquet(paths: Sequence[Path]) -> Lookup:
    parquet = require("pyarrow.parquet", extra="tables", purpose="Reading Parquet")
    file = parquet.ParquetFile(paths[0], memory_map=True)
    continues = file.read(["continues"]).column(0).to_numpy()
    first_rows = np.append(np.flatnonzero(~continues), len(continues))
    sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
    group_starts = np.cumsum([0, *sizes]).tolist()

    @lru_cache(maxsize=1)
    def rows_of(group: int) -> Any:
        return file.read_row_group(group, ["input_ids"], use_threads=False).column(0)

    def row_ids(row: int) -> NDArray[Any]:
        group = bisect_right(group_starts, row) - 1
        return np.asarray(rows_of(group)[row - group_starts[group]].values)

    return lambda index: np.concatenate([*map(row_ids, range(*first_rows[index : index + 2]))])


LAYOUTS: dict[Format, Layout] = {
    "npy": Layout((".ids.npy", ".starts.npy"), NPY_HEADER_BYTES, _write_npy, _open_npy),
    "megatron": Layout((".bin", ".idx"), 0, _write_megatron, _open_megatron),
    "parquet": Layout((".parquet",), 0, _write_parquet, _open_parquet),
}
