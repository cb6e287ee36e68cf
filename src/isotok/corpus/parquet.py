"""The texts or the conversations of a Parquet file."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from isotok.corpus import batches, chats
from isotok.corpus.batches import BadRecord, Digest, RecordBatch, field_remedy, in_batches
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
            columns = _columns(file, group, source)
            size = sum(column.total_uncompressed_size for column in columns)
            if group > start and filled + size > limit:
                yield Part(source, stored, start, group, page_bytes)
                start, filled, stored, page_bytes = group, 0, 0, 0
            filled += size
            stored += sum(column.total_compressed_size for column in columns)
            page_bytes = max(page_bytes, sum(_page_bytes(file, column) for column in columns))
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
    source, position = part.source, 0

    def rows() -> Iterator[str | bytes | BadRecord]:
        nonlocal position
        for group in range(file.num_row_groups)[part.start : part.end]:
            stored = sum(each.total_compressed_size for each in _columns(file, group, source))
            count = file.metadata.row_group(group).num_rows
            values_of = _chats if source.is_chat else partial(_texts, reopen)
            for values in values_of(file, group, source):
                position += stored * len(values) // count
                for value in values:
                    content = value if isinstance(value, bytes) else None
                    digest(b"-" if content is None else b"%d:" % len(content))
                    digest(content or b"")
                    yield value if source.is_chat else _text(content, source.column)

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
            _check_field(file.schema_arrow, source)
            yield file, partial(open_, metadata=file.metadata)
        except (arrow.ArrowException, OSError) as error:
            if storage.is_failed_read(error):
                raise
            raise InputError(
                f"{source.name} cannot be read as Parquet ({str(error).strip()}); fetch it again."
            ) from None


def _check_field(schema: Any, source: Source) -> None:
    name, field, remedy = source.name, source.column, field_remedy(source)
    if schema.names.count(field) != 1:
        raise InputError(
            f"{name} has no single column {field!r}, only {', '.join(schema.names)}; {remedy}."
        )
    kind = schema.field(field).type
    is_text = str(kind.value_type if hasattr(kind, "index_type") else kind) in _TEXT_TYPES
    if not (is_text or source.is_chat):
        raise InputError(f"column {field!r} of {name} holds {kind}; {remedy}.")


def _columns(file: Any, group: int, source: Source) -> list[Any]:
    """Those that are read. Parquet stores each leaf of a list or struct as a column."""
    metadata = file.metadata.row_group(group)
    columns = map(metadata.column, range(metadata.num_columns))
    if source.is_chat:
        starts = tuple(f"{name}." for name in chats.columns(source.column))
        return [column for column in columns if f"{column.path_in_schema}.".startswith(starts)]
    return [next(column for column in columns if column.path_in_schema == source.column)]


def _chats(file: Any, group: int, source: Source) -> Iterator[list[Any]]:
    """Each row's JSON, or what is wrong with it."""
    names = [name for name in file.schema_arrow.names if name in chats.columns(source.column)]
    for batch in file.iter_batches(_MOST_ROWS, [group], names, use_threads=False):
        yield [_chat(row, source.column) for row in batch.to_struct_array()]


def _chat(row: Any, field: str) -> bytes | BadRecord:
    try:
        return chats.as_json({field: None} | _plain(row.as_py(), row.type), field)
    except ValueError as error:
        return BadRecord(0, f"it is not UTF-8, or holds faulty JSON ({error})")


def _plain(value: Any, kind: Any) -> Any:
    """A struct has every key that any row has, so its nulls stand for absent keys."""
    if isinstance(value, dict):
        return {k: _plain(v, kind.field(k).type) for k, v in value.items() if v is not None}
    if isinstance(value, list):
        if hasattr(kind, "item_type"):
            return {key: _plain(item, kind.item_type) for key, item in value}
        return [_plain(item, kind.value_type) for item in value]
    is_json = value is not None and getattr(kind, "extension_name", None) == "arrow.json"
    return json.loads(value) if is_json else value


def _texts(
    reopen: Callable[..., Any], file: Any, group: int, source: Source
) -> Iterator[list[Any]]:
    """As bytes, so that a value that is not UTF-8 spoils only its own row."""
    field, (column,) = source.column, _columns(file, group, source)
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
