"""One text column of a Parquet file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

from isotok.errors import InputError, IsotokError, UnsupportedError
from isotok.extras import require
from isotok.pack import storage
from isotok.pack.chunks import BLOCK_BYTES, BadRecord, Chunk
from isotok.pack.parquet_pages import pages

# Arrow holds about three copies of a page, so this much at a time keeps a run under 1 GB.
MOST_PAGE_BYTES = 192_000_000
# A column this small needs no look at its pages.
_SMALL = MOST_PAGE_BYTES // 8
_MOST_ROWS = 256
_TEXT_TYPES = {"string", "large_string", "string_view", "binary", "large_binary", "binary_view"}


class Groups(NamedTuple):
    start: int
    end: int
    stored_bytes: int
    page_bytes: int


def divide(location: str, name: str, field: str, limit: int) -> Iterator[Groups]:
    """Ranges of row groups with up to `limit` bytes of text."""
    with _opened(location, name, field) as (file, stream):
        start = filled = stored = page_bytes = 0
        for group in range(file.num_row_groups):
            column = _column(file, group, field)
            if group > start and filled + column.total_uncompressed_size > limit:
                yield Groups(start, group, stored, page_bytes)
                start, filled, stored, page_bytes = group, 0, 0, 0
            filled += column.total_uncompressed_size
            stored += column.total_compressed_size
            page_bytes = max(page_bytes, _page_bytes(stream, column, name))
        yield Groups(start, file.num_row_groups, stored, page_bytes)


def _page_bytes(stream: BinaryIO, column: Any, name: str) -> int:
    """The most that is held at a time: the dictionary and one other page."""
    if column.total_uncompressed_size <= _SMALL:
        return int(column.total_uncompressed_size)
    found = list(pages(stream, column))
    size = sum(page.size for page in found if page.entries)
    size += max((page.size for page in found if not page.entries), default=0)
    if size > MOST_PAGE_BYTES:
        raise UnsupportedError(
            f"{name} has {size / 1e6:,.0f} MB of text in one page, which can only be read whole "
            f"and would break the memory bound; write it with row groups of under "
            f"{MOST_PAGE_BYTES / 1e6:,.0f} MB, or as JSONL."
        )
    return size


def read(
    location: str, name: str, field: str, groups: slice, digest: Callable[[bytes], None]
) -> Iterator[Chunk]:
    with _opened(location, name, field) as (file, stream):
        rows = position = 0
        for group in range(file.num_row_groups)[groups]:
            column = _column(file, group, field)
            for values in _batches(file, group, field, _batch_rows(stream, column)):
                position += column.total_compressed_size * len(values) // column.num_values
                for value in values:
                    digest(b"-" if value is None else b"%d:" % len(value))
                    digest(value or b"")
                yield from _chunks(values, rows, position, field)
                rows += len(values)


@contextmanager
def _opened(location: str, name: str, field: str) -> Iterator[tuple[Any, BinaryIO]]:
    arrow = require("pyarrow", extra="tables", purpose="Reading Parquet")
    parquet = require("pyarrow.parquet", extra="tables", purpose="Reading Parquet")
    with storage.open_file(location) as stream:
        try:
            file = parquet.ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
            _check_field(file.schema_arrow, name, field)
            yield file, stream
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


def _batch_rows(stream: BinaryIO, column: Any) -> int:
    value_bytes = column.total_uncompressed_size // max(column.num_values, 1)
    # With a dictionary, a long text that repeats takes next to no room until it is read.
    first = next(pages(stream, column), None)
    if first and first.entries:
        value_bytes = max(value_bytes, first.size // first.entries)
    return int(min(BLOCK_BYTES // (value_bytes + 1) + 1, _MOST_ROWS))


def _batches(file: Any, group: int, field: str, rows: int) -> Iterator[list[bytes | None]]:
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
