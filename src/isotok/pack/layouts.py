"""The three ways to store a shard: how each is written from a spool. `shards` reads them."""

import struct
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.errors import UnsupportedError
from isotok.extras import require
from isotok.pack.spool import NPY_HEADER_BYTES, START, Column, Spool

Format = Literal["npy", "megatron", "parquet"]
# Called often while writing; raises to end the work.
Poll = Callable[[], None]

# What a shard holds for each token, and the names in Parquet, which are those that TRL reads.
IDS, MASK = range(2)
COLUMNS = "input_ids", "assistant_masks"

MEGATRON_HEADER = struct.Struct("<9sQBQQ")
_MEGATRON_CODES = {"uint8": 1, "uint16": 8, "int32": 4}
LENGTH = np.dtype("<i4")
# A row group holds up to twice this many ids, and a longer document takes several rows.
ROW_IDS = 1 << 20


class Layout(NamedTuple):
    # Those of the mask come last, and only a chat pack has them.
    suffixes: tuple[str, ...]
    header_bytes: int
    write: Callable[[Spool, Poll], Sequence[Path]]


def id_type(layout: Format, vocab_size: int) -> str:
    if layout == "megatron":
        # Megatron-LM's own rule. It has no unsigned 32-bit type.
        return "uint16" if vocab_size < 65500 else "int32"
    return np.min_scalar_type(max(vocab_size - 1, 0)).name


def _write_npy(spool: Spool, poll: Poll) -> list[Path]:
    arrays = [spool.ids, spool.starts, *spool.columns[MASK:]]
    for array in arrays:
        array.write_npy_header()
    return [array.path for array in arrays]


def _write_megatron(spool: Spool, poll: Poll) -> list[Path]:
    paths, count = [], spool.documents
    for column in spool.columns:
        paths += [column.path, column.path.with_suffix(".idx")]
        code = _MEGATRON_CODES[column.dtype.name]
        with paths[-1].open("wb") as file:
            # Each document is one sequence. The second count is that of the documents' bounds.
            file.write(MEGATRON_HEADER.pack(b"MMIDIDX\0\0", 1, code, count, count + 1))
            for values in _megatron_arrays(spool, column):
                file.write(values.data)
                poll()
    return paths


def _megatron_arrays(spool: Spool, column: Column) -> Iterator[NDArray[Any]]:
    for bounds in spool.bounds():
        lengths = np.diff(bounds)
        if lengths.max() > np.iinfo(LENGTH).max:
            raise UnsupportedError(
                f"a document has {lengths.max():,} tokens, more than a Megatron sequence can "
                "hold; divide it, or use --format npy."
            )
        yield lengths.astype(LENGTH)
    for bounds in spool.bounds():
        yield bounds[:-1] * column.dtype.itemsize
    for first in range(0, spool.starts.size, ROW_IDS):
        yield np.arange(first, min(first + ROW_IDS, spool.starts.size), dtype=START)


def _write_parquet(spool: Spool, poll: Poll) -> list[Path]:
    arrow = require("pyarrow", extra="tables", purpose="Writing Parquet")
    parquet = require("pyarrow.parquet", extra="tables", purpose="Writing Parquet")
    kinds = (arrow.list_(arrow.from_numpy_dtype(column.dtype)) for column in spool.columns)
    schema = arrow.schema([*zip(COLUMNS, kinds, strict=False), ("continues", arrow.bool_())])
    path = spool.folder / "table"
    with parquet.ParquetWriter(path, schema, compression="zstd", use_dictionary=False) as writer:
        for bounds, continues in _row_groups(spool):
            offsets = (bounds - bounds[0]).astype(np.int32)
            values = (column.read(bounds[0], bounds[-1]) for column in spool.columns)
            rows = (arrow.ListArray.from_arrays(offsets, each) for each in values)
            writer.write_table(arrow.table([*rows, continues], schema=schema))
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


LAYOUTS: dict[Format, Layout] = {
    "npy": Layout((".ids.npy", ".starts.npy", ".mask.npy"), NPY_HEADER_BYTES, _write_npy),
    "megatron": Layout((".bin", ".idx", ".mask.bin", ".mask.idx"), 0, _write_megatron),
    "parquet": Layout((".parquet",), 0, _write_parquet),
}
