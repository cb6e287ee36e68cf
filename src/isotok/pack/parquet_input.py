"""One text column of a Parquet file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from isotok.errors import InputError, IsotokError, UnsupportedError
from isotok.extras import require
from isotok.pack import storage
from isotok.pack.chunks import BLOCK_BYTES, BadRecord, Chunk

# Arrow holds a value in several copies while it decodes it.
_LARGEST_VALUE = 128 << 20
_MOST_ROWS = 256
_TEXT_TYPES = {"string", "large_string", "string_view", "binary", "large_binary", "binary_view"}


def divide(location: str, name: str, field: str, limit: int) -> Iterator[tuple[int, int, int]]:
    """Ranges of row groups with up to `limit` bytes of text, each with its stored size."""
    with _opened(location, name, field) as file:
        start = filled = stored = 0
        for group in range(file.num_row_groups):
            column = _column(file, group, field)
            if group > start and filled + column.total_uncompressed_size > limit:
                yield start, group, stored
                start, filled, stored = group, 0, 0
            filled += column.total_uncompressed_size
            stored += column.total_compressed_size
        yield start, file.num_row_groups, stored


def read(
    location: str, name: str, field: str, groups: slice, digest: Callable[[bytes], None]
) -> Iterator[Chunk]:
    with _opened(location, name, field) as file:
        rows = position = 0
        for group in range(file.num_row_groups)[groups]:
            column = _column(file, group, field)
            for values in _batches(file, group, field, name):
                position += column.total_compressed_size * len(values) // column.num_values
                for value in values:
                    digest(b"-" if value is None else b"%d:" % len(value))
                    digest(value or b"")
                yield from _chunks(values, rows, position, field)
                rows += len(values)


@contextmanager
def _opened(location: str, name: str, field: str) -> Iterator[Any]:
    arrow = require("pyarrow", extra="tables", purpose="Reading Parquet")
    parquet = require("pyarrow.parquet", extra="tables", purpose="Reading Parquet")
    with storage.open_file(location) as stream:
        try:
            file = parquet.ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
            _check_field(file.schema_arrow, name, field)
            yield file
        except IsotokError:
            raise
        except (arrow.ArrowException, OSError) as error:
            raise InputError(
                f"{name} cannot be read as Parquet ({str(error).strip()}); fetch it again."
            ) from None


def _check_field(schema: Any, name: str, field: str) -> None:
    if schema.names.count(field) != 1:
        raise InputError(
            f"{name} has no single column {field!r}, only {', '.join(schema.names)}; "
            "name the text with --field."
        )
    kind = schema.field(field).type
    if str(kind.value_type if hasattr(kind, "index_type") else kind) not in _TEXT_TYPES:
        raise InputError(f"column {field!r} of {name} holds {kind}; name the text with --field.")


def _column(file: Any, group: int, field: str) -> Any:
    metadata = file.metadata.row_group(group)
    columns = map(metadata.column, range(metadata.num_columns))
    return next(column for column in columns if column.path_in_schema == field)


def _batches(file: Any, group: int, field: str, name: str) -> Iterator[list[bytes | None]]:
    column = _column(file, group, field)
    average = column.total_uncompressed_size // max(column.num_values, 1) + 1
    if average > _LARGEST_VALUE:
        raise UnsupportedError(
            f"{name} has a value of over {_LARGEST_VALUE >> 20} MB, and Parquet values cannot be "
            "read in parts; store such documents as text or JSONL."
        )
    rows = min(max(BLOCK_BYTES // average, 1), _MOST_ROWS)
    for batch in file.iter_batches(rows, row_groups=[group], columns=[field], use_threads=False):
        # As bytes, so that a value that is not UTF-8 spoils only its own row.
        yield batch.column(0).cast("large_binary").to_pylist()


def _chunks(
    values: list[bytes | None], first_row: int, position: int, field: str
) -> Iterator[Chunk]:
    texts: list[str] = []
    bad = []
    filled = 0
    for row, value in enumerate(values, first_row):
        if value is None:
            bad.append(BadRecord(row, f"its field {field!r} is null"))
            continue
        try:
            text = value.decode()
        except UnicodeDecodeError:
            bad.append(BadRecord(row, "it is not UTF-8"))
            continue
        for start in range(0, len(text) or 1, BLOCK_BYTES):
            texts.append(text[start : start + BLOCK_BYTES])
            filled += len(texts[-1])
            if filled >= BLOCK_BYTES:
                is_open = start + BLOCK_BYTES < len(text)
                yield Chunk(texts, position, row + (not is_open), is_open, bad=bad)
                texts, bad, filled = [], [], 0
    yield Chunk(texts, position, first_row + len(values), bad=bad)
