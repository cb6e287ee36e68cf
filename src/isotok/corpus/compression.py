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
_READ_BYTES = 1 << 16


class Codec(NamedTuple):
    name: str
    magic: re.Pattern[bytes]
    open: Callable[[io.BufferedReader], Any]


def _open_zstd(stream: io.BufferedReader) -> Any:
    # The default refuses what `zstd --long=31` writes, as Pushshift's dumps are.
    window = zstd.DecompressionParameter.window_log_max
    return zstd.open(stream, options={window: window.bounds()[1]})


class _Concatenated(io.RawIOBase):
    """The content of streams that lie end to end, with or without zeros between them.

    `bz2.open` and `lzma.open` take padding, or a later stream that is damaged, for the file's end.
    """

    def __init__(self, kind: Callable[[], Any], file: io.BufferedReader) -> None:
        self._kind, self._file, self._decompressor = kind, file, kind()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = b""
        while not content:
            data = b""
            if self._decompressor.eof:
                data = self._decompressor.unused_data
                while not (data := data.lstrip(b"\0")):
                    if not (data := self._file.read(_READ_BYTES)):
                        return 0
                self._decompressor = self._kind()
            elif self._decompressor.needs_input and not (data := self._file.read(_READ_BYTES)):
                raise EOFError("it ends in the middle of a stream")
            content = self._decompressor.decompress(data, len(buffer))
        buffer[: len(content)] = content
        return len(content)


def _opener(kind: Callable[[], Any]) -> Callable[[io.BufferedReader], io.BufferedReader]:
    return lambda file: io.BufferedReader(_Concatenated(kind, file))


_CODECS = [
    Codec("gzip", re.compile(rb"\x1f\x8b"), gzip.open),
    # pzstd begins with a skippable frame.
    Codec("zstd", re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"), _open_zstd),
    Codec("xz", re.compile(rb"\xfd7zXZ\x00"), _opener(lzma.LZMADecompressor)),
    Codec("bzip2", re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"), _opener(bz2.BZ2Decompressor)),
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
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if storage.is_failed_read(error):
            raise
        raise InputError(
            f"{name} cannot be read as {codec.name} ({error}); fetch or compress it again."
        ) from None
