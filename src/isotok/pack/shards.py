"""Finished shards, open for reading."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from isotok.extras import require
from isotok.io.mapping import mapped
from isotok.pack.layouts import COLUMNS, IDS, LENGTH, MASK, MEGATRON_HEADER, Format
from isotok.pack.spool import MASK_TYPE, NPY_HEADER_BYTES, START
from isotok.threads import OnFirstUse

# Of up to 8 MB each.
_MOST_ROW_GROUPS = 64


class OpenShard(Protocol):
    """`column` is IDS or MASK."""

    def document(self, column: int, index: int) -> NDArray[Any]: ...

    def span(self, column: int, start: int, end: int) -> NDArray[Any]:
        """A range of the shard's documents in a row, which is not empty."""

    def lengths(self) -> NDArray[Any]: ...


def joined(
    firsts: Sequence[int], start: int, end: int, read: Callable[[int, int, int], NDArray[Any]]
) -> NDArray[Any]:
    """A range of parts that begin at `firsts`. `read` takes a part's number and a range of it."""
    arrays = []
    while start < end:
        part = bisect_right(firsts, start) - 1
        first, reach = firsts[part], min(end, firsts[part + 1])
        arrays.append(read(part, start - first, reach - first))
        start = reach
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


class _Npy:
    def __init__(self, paths: Sequence[Path], dtype: str) -> None:
        kinds = [np.dtype(dtype).newbyteorder("<"), START, MASK_TYPE]
        ids, self._starts, *mask = (
            np.frombuffer(mapped(path), kind, offset=NPY_HEADER_BYTES)
            for path, kind in zip(paths, kinds, strict=False)
        )
        self._columns = ids, *mask

    def document(self, column: int, index: int) -> NDArray[Any]:
        return self._columns[column][self._starts[index] : self._starts[index + 1]]

    def span(self, column: int, start: int, end: int) -> NDArray[Any]:
        return self._columns[column][start:end]

    def lengths(self) -> NDArray[Any]:
        return np.diff(self._starts)


class _Megatron(_Npy):
    def __init__(self, paths: Sequence[Path], dtype: str) -> None:
        index = mapped(paths[1])
        count = MEGATRON_HEADER.unpack_from(index)[3]
        self._lengths = np.frombuffer(index, LENGTH, count, MEGATRON_HEADER.size)
        self._offsets = np.frombuffer(index, START, count, MEGATRON_HEADER.size + 4 * count)
        kinds = np.dtype(dtype).newbyteorder("<"), MASK_TYPE
        self._columns = tuple(map(np.frombuffer, map(mapped, paths[::2]), kinds))

    def document(self, column: int, index: int) -> NDArray[Any]:
        start = self._offsets.item(index) // self._columns[IDS].itemsize
        return self._columns[column][start : start + self._lengths.item(index)]

    def lengths(self) -> NDArray[Any]:
        return self._lengths


def _row_group(file: Any, column: int, group: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Its values, and where its rows start."""
    table = file.read_row_group(group, [COLUMNS[column]], use_threads=False)
    rows = table.column(0).combine_chunks()
    return rows.values.to_numpy(), rows.offsets.to_numpy()


class _Parquet:
    def __init__(self, path: Path, row_group: Callable[[Any, int, int], Any]) -> None:
        arrow = require("pyarrow", extra="tables", purpose="Reading Parquet")
        parquet = require("pyarrow.parquet", extra="tables", purpose="Reading Parquet")
        self._file = parquet.ParquetFile(arrow.py_buffer(mapped(path)))
        self._row_group = partial(row_group, self._file)
        groups = [*map(self._file.metadata.row_group, range(self._file.num_row_groups))]
        self._group_rows = [0, *accumulate(group.num_rows for group in groups)]
        self._group_ids = [0, *accumulate(each.column(0).statistics.num_values for each in groups)]

    @OnFirstUse
    def _first_rows(self) -> NDArray[Any]:
        continues = self._file.read(["continues"], use_threads=False).column(0).to_numpy()
        return np.append(np.flatnonzero(~continues), len(continues))

    def document(self, column: int, index: int) -> NDArray[Any]:
        def read(group: int, first: int, end: int) -> NDArray[Any]:
            values, starts = self._row_group(column, group)
            # A view would keep the whole group in memory.
            return np.array(values[starts[first] : starts[end]])

        first, end = self._first_rows[index : index + 2].tolist()
        return joined(self._group_rows, first, end, read)

    def span(self, column: int, start: int, end: int) -> NDArray[Any]:
        def read(group: int, first: int, reach: int) -> Any:
            return self._row_group(column, group)[0][first:reach]

        return joined(self._group_ids, start, end, read)

    def lengths(self) -> NDArray[Any]:
        groups = range(self._file.num_row_groups)
        rows = np.concatenate([np.diff(self._row_group(MASK, group)[1]) for group in groups])
        return np.add.reduceat(rows, self._first_rows[:-1], dtype=np.int64)


def opener(layout: Format, dtype: str) -> Callable[[Sequence[Path]], OpenShard]:
    if layout == "parquet":
        row_group = lru_cache(_MOST_ROW_GROUPS)(_row_group)
        return lambda paths: _Parquet(paths[0], row_group)
    return lambda paths: (_Npy if layout == "npy" else _Megatron)(paths, dtype)
