"""A part of an input file as chunks of text."""

import codecs
import gzip
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import BinaryIO

from isotok import _native
from isotok.errors import InputError
from isotok.pack import parquet_input, storage
from isotok.pack.chunks import BLOCK_BYTES, BadRecord, Chunk
from isotok.pack.inputs import STANDARD_INPUT, Part

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Some bytes of the content, and how many stored bytes have been read by then.
Block = tuple[bytes, int]


def read_part(part: Part, field: str, digest: Callable[[bytes], None]) -> Iterator[Chunk]:
    """`digest` is given the content, so that a later run can tell whether it has changed."""
    file = part.file
    if file.format == "parquet":
        if file.size is None:
            raise InputError(
                f"{file.name} is a stream, and Parquet is read from its end; save it first."
            )
        groups = slice(part.start, part.end)
        return parquet_input.read(file.location, file.name, field, groups, digest)
    blocks = _blocks(part, digest)
    return _jsonl(blocks, field) if file.format == "jsonl" else _text(blocks)


def _jsonl(blocks: Iterable[Block], field: str) -> Iterator[Chunk]:
    scanner = _native.JsonlScanner(field)
    for block, position in blocks:
        texts, is_open, drops_open, bad = scanner.feed(block)
        records = [BadRecord(*record) for record in bad]
        yield Chunk(texts, position, scanner.lines, is_open, drops_open, records)


def _text(blocks: Iterable[Block]) -> Iterator[Chunk]:
    decoder = codecs.getincrementaldecoder("utf-8")()
    lines, mark = 0, "\ufeff"
    for block, position in blocks:
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            line = lines + error.object.count(b"\n", 0, error.start) + 1
            reason = f"it is not UTF-8 (byte 0x{error.object[error.start]:02X} on line {line:,})"
            yield Chunk([], position, 0, drops_open=True, bad=[BadRecord(0, reason)])
            return
        yield Chunk([text.removeprefix(mark)], position, 0, is_open=bool(block))
        lines, mark = lines + block.count(b"\n"), ""


def _blocks(part: Part, digest: Callable[[bytes], None]) -> Iterator[Block]:
    """The part's content, and then an empty block."""
    file = part.file
    with ExitStack() as stack:
        if file.location == STANDARD_INPUT:
            stream = sys.stdin.buffer
        else:
            stream = stack.enter_context(storage.open_file(file.location))
        if part.end is not None:
            blocks = _whole_lines(stream, part.start, part.end)
        elif file.compression:
            blocks = _decompressed(stream, file.name, file.compression)
        else:
            blocks = iter(lambda: stream.read(BLOCK_BYTES), b"")
        for block in blocks:
            digest(block)
            yield block, 0 if file.size is None else stream.tell() - part.start
    yield b"", part.size


def _whole_lines(stream: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    """The lines that begin from `start` up to `end`, however far the last one reaches."""
    position = max(start - 1, 0)
    stream.seek(position)
    has_begun = start == 0
    while (has_begun or position < end) and (block := stream.read(BLOCK_BYTES)):
        first = 0 if has_begun else block.find(b"\n") + 1
        has_begun = has_begun or first > 0
        last = block.find(b"\n", max(end - 1 - position, 0)) + 1
        if has_begun and (owned := block[first : last or None]):
            yield owned
        if last:
            return
        position += len(block)


def _decompressed(stream: BinaryIO, name: str, compression: str) -> Iterator[bytes]:
    try:
        with gzip.open(stream) if compression == "gzip" else zstd.open(stream) as content:
            yield from iter(lambda: content.read(BLOCK_BYTES), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
        raise InputError(
            f"{name} cannot be read as {compression} ({error}); fetch or compress it again."
        ) from None
