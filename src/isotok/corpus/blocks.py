"""The content of a file, or of a part of it, in blocks of bytes."""

import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext

from isotok.corpus import batches, compression
from isotok.corpus.sources import STANDARD_INPUT, Part
from isotok.io import storage

# Some bytes of the content, and how many stored bytes have been read by then.
Block = tuple[bytes, int]


def read_blocks(part: Part) -> Iterator[Block]:
    """The part's content, and then an empty block."""
    source = part.source
    with (
        nullcontext(storage.reader(sys.stdin.buffer, source.name))
        if source.location == STANDARD_INPUT
        else storage.open_file(source.location)
    ) as stream:
        if part.end is None:
            size = min(source.block_bytes or batches.BLOCK_BYTES, batches.BLOCK_BYTES)
            blocks = compression.decompressed(stream, source.name, size)
        else:
            blocks = _whole_lines(stream, part.start, part.end)
        for block in blocks:
            yield block, 0 if source.size is None else stream.tell() - part.start
    yield b"", part.size


def _whole_lines(stream: io.BufferedReader, start: int, end: int) -> Iterator[bytes]:
    """The lines that begin from `start` up to `end`, however far the last one reaches.

    Of "ab\\ncd\\nef", bytes 0 to 4 give "ab" and "cd", and bytes 4 to 8 give "ef".
    """
    position = max(start - 1, 0)
    stream.seek(position)
    has_begun = start == 0
    while (has_begun or position < end) and (block := stream.read(batches.BLOCK_BYTES)):
        first = 0 if has_begun else block.find(b"\n") + 1
        has_begun = has_begun or first > 0
        last = block.find(b"\n", max(end - 1 - position, 0)) + 1
        if has_begun and (owned := block[first : last or None]):
            yield owned
        if last:
            return
        position += len(block)
