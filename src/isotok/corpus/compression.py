"""Compressed files, known by their first bytes whatever they are called."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from isotok.errors import InputError
from isotok.io import storage

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SUFFIXES = {".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2"}


class Codec(NamedTuple):
    name: str
    magic: re.Pattern[bytes]
    open: Callable[[io.BufferedReader], Any]


def _open_zstd(stream: io.BufferedReader) -> Any:
    # The default refuses what `zstd --long=31` writes, as Pushshift's dumps are.
    window = zstd.DecompressionParameter.window_log_max
    return zstd.open(stream, options={window: window.bounds()[1]})


_CODECS = [
    Codec("gzip", re.compile(rb"\x1f\x8b"), gzip.open),
    # pzstd begins with a skippable frame.
    Codec("zstd", re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"), _open_zstd),
    Codec("xz", re.compile(rb"\xfd7zXZ\x00"), lzma.open),
    Codec("bzip2", re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"), bz2.open),
]


def codec_of(stream: io.BufferedReader) -> Codec | None:
    head = stream.peek()
    return next((codec for codec in _CODECS if codec.magic.match(head)), None)


def decompressed(stream: io.BufferedReader, name: str, block_bytes: int) -> Iterator[bytes]:
    """The content of a stream that may be compressed."""
    if not (codec := codec_of(stream)):
        yield from iter(lambda: stream.read(block_bytes), b"")
        return
    try:
        with codec.open(stream) as content:
            yield from iter(lambda: content.read(block_bytes), b"")
        # bz2 and lzma take a later stream that is damaged for the end of the file.
        if stream.peek():
            raise EOFError("damaged data follows a complete stream")
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if storage.is_failed_read(error):
            raise
        raise InputError(
            f"{name} cannot be read as {codec.name} ({error}); fetch or compress it again."
        ) from None
