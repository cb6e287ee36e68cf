"""The sizes of a Parquet column's pages. Arrow decodes a page whole, but does not tell its size."""

from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

# Field numbers of PageHeader in parquet.thrift, and type codes of Thrift's compact protocol.
_SIZE, _STORED_SIZE, _DICTIONARY, _ENTRIES = 2, 3, 7, 1
_BOOLEANS, _INTEGERS, _BINARY, _STRUCT = (1, 2), (4, 5, 6), 8, 12


class Page(NamedTuple):
    size: int
    # Of a dictionary page; 0 for others.
    entries: int


def pages(stream: BinaryIO, column: Any) -> Iterator[Page]:
    """Ends early at a header that it cannot read, and leaves judging that to Arrow."""
    position = min(
        column.dictionary_page_offset or column.data_page_offset, column.data_page_offset
    )
    end = position + column.total_compressed_size
    while position < end:
        stream.seek(position)
        try:
            header = _struct(stream)
            position = stream.tell() + max(header[_STORED_SIZE], 0)
            page = Page(header[_SIZE], header.get(_DICTIONARY, {}).get(_ENTRIES, 0))
        except (LookupError, TypeError, AttributeError, RecursionError):
            return
        yield page


def _struct(stream: BinaryIO) -> dict[int, Any]:
    fields: dict[int, Any] = {}
    number = 0
    while tag := stream.read(1)[0]:
        step, kind = divmod(tag, 16)
        number = number + step if step else _integer(stream)
        if kind in _INTEGERS:
            fields[number] = _integer(stream)
        elif kind == _STRUCT:
            fields[number] = _struct(stream)
        elif kind == _BINARY:
            stream.seek(_unsigned(stream), 1)
        elif kind not in _BOOLEANS:
            raise LookupError(kind)
    return fields


def _unsigned(stream: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value


def _integer(stream: BinaryIO) -> int:
    value = _unsigned(stream)
    return (value >> 1) ^ -(value & 1)
