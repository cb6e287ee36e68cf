"""One text column of a Parquet file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from isotok.corpus import batches
from isotok.corpus.batches import BadRecord, Digest, RecordBatch, in_batches
from isotok.corpus.sources import Part, Source
from isotok.errors import InputError
from isotok.extras import require
from isotok.io import storage

# A row group's column of up to this size may be held whole.
_SMALL = 24_000_000
_MOST_ROWS = 256
# These writers end a page at 1 MB, but may look at its size only once in so many rows.
_PAGING_WRITERS, _ROWS_A_LOOK = ("parquet-cpp", "parquet-mr", "parquet-rs"), 1024
_TEXT_TYPES = {"string", "large_string", "string_view", "binary", "large_binary", "binary_view"}


def divide(source: Source, limit: int) -> Iterator[Part]:
    """Ranges of row groups with up to `limit` bytes of text."""
    with _opened(source) as (file, _):
        start = filled = stored = page_bytes = 0
        for group in range(file.num_row_groups):
            column = _column(file, group, source.column)
            if group > start and filled + column.total_uncompressed_size > limit:
                yield Part(source, stored, start, group, page_bytes)
                start, filled, stored, page_bytes = group, 0, 0, 0
            filled += column.total_uncompressed_size
            stored += column.total_compressed_size
            page_bytes = max(page_bytes, _page_bytes(file, column))
        yield Part(source, stored, start, file.num_row_groups if start else None, page_bytes)


def _page_bytes(file: Any, column: Any) -> int:
    """Arrow decodes a page whole, but does not tell its size."""
    size = int(column.total_uncompressed_size)
    if (file.metadata.created_by or "").startswith(_PAGING_WRITERS):
        return min(size, _row_bytes(column) * _ROWS_A_LOOK)
    return size


def _row_bytes(column: Any) -> int:
    return int(column.total_uncompressed_size // max(column.num_values, 1)) + 1


def read(part: Part, digest: Digest) -> Iterator[RecordBatch]:
    field, position = part.source.column, 0

    def rows() -> Iterator[str | BadRecord]:
        nonlocal position
        for group in range(file.num_row_groups)[part.start : part.end]:
            column = _column(file, group, field)
            for values in _batches(file, reopen, group, field):
                position += column.total_compressed_size * len(values) // column.num_values
                for value in values:
                    digest(b"-" if value is None else b"%d:" % len(value))
                    digest(value or b"")
                    yield _text(value, field)

    with _opened(part.source) as (file, reopen):
        yield from in_batches(rows(), lambda: position)


def _text(value: bytes | None, field: str) -> str | BadRecord:
    if value is None:
        return BadRecord(0, f"its field {field!r} is null")
    try:
        return value.decode()
    except UnicodeDecodeError:
        return BadRecord(0, "it is not UTF-8")


@contextmanager
def _opened(source: Source) -> Iterator[tuple[Any, Callable[..., Any]]]:
    """The file, and a way to open it with further options."""
    if source.size is None or source.is_compressed:
        raise InputError(
            f"{source.name} is a stream, and Parquet is read from its end; save it first, "
            "uncompressed."
        )
    arrow = require("pyarrow", extra="tables", purpose="Reading Parquet")
    parquet = require("pyarrow.parquet", extra="tables", purpose="Reading Parquet")
    with storage.open_file(source.location) as stream:
        options = {"buffer_size": batches.BLOCK_BYTES, "pre_buffer": False}
        open_ = partial(parquet.ParquetFile, stream, page_checksum_verification=True, **options)
        try:
            file = open_()
            _check_field(file.schema_arrow, source.name, source.column)
            yield file, partial(open_, metadata=file.metadata)
        except (arrow.ArrowException, OSError) as error:
            if storage.is_failed_read(error):
                raise
            raise InputError(
                f"{source.name} cannot be read as Parquet ({str(error).strip()}); fetch it again."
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


def _batches(
    file: Any, reopen: Callable[..., Any], group: int, field: str
) -> Iterator[list[bytes | None]]:
    """As bytes, so that a value that is not UTF-8 spoils only its own row."""
    column = _column(file, group, field)
    wanted = {"row_groups": [group], "columns": [field], "use_threads": False}
    has_deltas = any(encoding.startswith("DELTA") for encoding in column.encodings)
    if column.has_dictionary_page and column.total_uncompressed_size <= _SMALL and not has_deltas:
        # A long text that repeats is stored once, and must not be copied for each of its rows.
        for batch in reopen(read_dictionary=[field]).iter_batches(**wanted):
            entries = batch.column(0).dictionary.cast("large_binary").to_pylist()
            yield [
                None if at is None else entries[at] for at in batch.column(0).indices.to_pylist()
            ]
        return
    rows = min(batches.BLOCK_BYTES // _row_bytes(column) + 1, _MOST_ROWS)
    for batch in file.iter_batches(rows, **wanted):
        yield batch.column(0).cast("large_binary").to_pylist()
