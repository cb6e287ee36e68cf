"""The metadata at the start of a GGUF file: typed values by key. What follows it is never read.

After "GGUF" come the version, the number of tensors and the number of entries. An entry is a key,
a type and a value, so `tokenizer.ggml.model` is followed by 8 (a string), 4 (its size) and "gpt2".
"""

import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from isotok import _native
from isotok.errors import FormatError, UnsupportedError, brief, unreadable

_MAGIC = b"GGUF"

# Gemma 4, with half a million merges, has 16 MB in some 50 entries.
_LARGEST = 1 << 28
_MOST_ENTRIES = 1 << 16
_MOST_TENSORS = 1 << 24
_MOST_STRINGS = 1 << 22
_BLOCK = 1 << 20

_START = struct.Struct("<4sIQQ")
_STRING, _ARRAY = 8, 9
# Each other type by its number, as `struct` spells it.
_CODES = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))


class _Entry(NamedTuple):
    start: int
    kind: int
    # None unless the value is an array.
    length: int | None
    value_start: int
    end: int


class Metadata:
    def __init__(self, name: object, read: Callable[[int, int], bytes]) -> None:
        """`read(start, size)` gives that part of the file, or less where the file ends."""
        self.name, self._read, self.data, self._at = name, read, bytearray(), 0
        self._entries: dict[str, _Entry] = {}
        for _ in range(self._read_start()):
            self._read_entry()
        del self.data[self._at :], self._read

    def keys(self) -> list[str]:
        return list(self._entries)

    def text(self, key: str) -> str | None:
        entry = self._find(key, "a string", False, _STRING)
        return entry and self._strings(key, entry.value_start, 1)[0]

    def texts(self, key: str) -> list[str] | None:
        entry = self._find(key, "a list of strings", True, _STRING)
        return entry and self._strings(key, entry.value_start, entry.length or 0)

    def switch(self, key: str, default: bool) -> bool:
        entry = self._find(key, "true or false", False, 7)
        return default if entry is None else self.data[entry.value_start] != 0

    def number(self, key: str) -> int | None:
        entry = self._find(key, "a whole number", False, 0, 1, 2, 3, 4, 5, 10, 11)
        return entry and self._numbers(entry)[0]

    def integers(self, key: str) -> tuple[int, ...] | None:
        entry = self._find(key, "a list of 32-bit whole numbers", True, 4, 5)
        return entry and self._numbers(entry)

    def floats(self, key: str) -> tuple[float, ...] | None:
        entry = self._find(key, "a list of 32-bit floats", True, 6)
        return entry and self._numbers(entry)

    def blob(self, key: str) -> bytes:
        entry = self._find(key, "a list of bytes", True, 0, 1)
        return bytes(self.data[entry.value_start : entry.end]) if entry else b""

    def as_file(self, texts: dict[str, str] | None = None) -> bytes:
        """A whole GGUF file with no tensors, in which `texts` replace the values of their keys."""
        entries = {
            key: self.data[entry.start : entry.end]
            for key, entry in self._entries.items()
            if not key.startswith("split.")
        }
        for key, text in (texts or {}).items():
            entries[key] = bytearray(_packed(key) + struct.pack("<I", _STRING) + _packed(text))
        return b"".join([_START.pack(_MAGIC, 3, 0, len(entries)), *entries.values()])

    def damaged(self, problem: str) -> FormatError:
        return FormatError(f"{self.name} {problem}; it is damaged, so fetch it again.")

    def _find(self, key: str, what: str, is_array: bool, *kinds: int) -> _Entry | None:
        entry = self._entries.get(key)
        if entry and (entry.kind not in kinds or (entry.length is not None) != is_array):
            raise self.damaged(f"has a {key} that is not {what}")
        return entry

    def _numbers(self, entry: _Entry) -> tuple[Any, ...]:
        length = 1 if entry.length is None else entry.length
        return struct.unpack_from(f"<{length}{_CODES[entry.kind]}", self.data, entry.value_start)

    def _strings(self, what: str, start: int, count: int) -> list[str]:
        try:
            return _native.read_strings(self.data, start, count)
        except UnicodeDecodeError as error:
            raise self.damaged(f"has {brief(error.object)} in {what}, which is not UTF-8") from None

    def _read_start(self) -> int:
        self.data += self._read(0, _BLOCK)
        if not self.data.startswith(_MAGIC):
            raise FormatError(
                f'{self.name} is not a GGUF file, which starts with "GGUF"; fetch it again.'
            )
        _, version, tensors, entries = self._unpack(_START.format)
        if version in (1, 2 << 24, 3 << 24) or 3 < version < 256:
            kind = "big-endian" if version > 255 else f"of version {version}"
            raise UnsupportedError(
                f"{self.name} is a GGUF file {kind}, and isotok reads little-endian ones of "
                "versions 2 and 3; convert the model again, or load its tokenizer.json."
            )
        if version not in (2, 3):
            raise self.damaged(f"claims to be of version {version:,}")
        if tensors > _MOST_TENSORS or entries > _MOST_ENTRIES:
            raise self.damaged(f"claims {tensors:,} tensors and {entries:,} entries of metadata")
        return int(entries)

    def _read_entry(self) -> None:
        start = self._at
        self._skip_strings(1)
        (key,) = self._strings("a key", start, 1)
        if not key or key in self._entries:
            raise self.damaged(f"has the key {brief(key)} twice" if key else "has an empty key")
        (kind,), length = self._unpack("<I"), None
        if kind == _ARRAY:
            kind, length = self._unpack("<IQ")
        value_start, count = self._at, 1 if length is None else length
        if kind == _STRING:
            if count > _MOST_STRINGS:
                raise self.damaged(f"claims {count:,} strings in {brief(key)}")
            self._skip_strings(count)
        elif kind in _CODES:
            self._skip(count * struct.calcsize(f"<{_CODES[kind]}"))
        else:
            raise self.damaged(f"has a value of the unknown type {kind:,} in {brief(key)}")
        self._entries[key] = _Entry(start, kind, length, value_start, self._at)

    def _unpack(self, layout: str) -> tuple[Any, ...]:
        start = self._at
        self._skip(struct.calcsize(layout))
        return struct.unpack_from(layout, self.data, start)

    def _skip_strings(self, count: int) -> None:
        while True:
            self._at, count = _native.skip_strings(self.data, self._at, count)
            if not count:
                return
            self._skip(*self._unpack("<Q"))
            count -= 1

    def _skip(self, size: int) -> None:
        self._at += size
        if self._at > _LARGEST:
            raise self.damaged(f"claims over {_LARGEST >> 20} MiB of metadata")
        while (missing := self._at - len(self.data)) > 0:
            if not (more := self._read(len(self.data), max(missing, _BLOCK, len(self.data) // 2))):
                raise FormatError(
                    f"{self.name} ends inside its metadata, after {len(self.data):,} bytes; it is "
                    "cut short or damaged, so fetch it again."
                )
            self.data += more


def is_gguf_start(head: bytes) -> bool:
    """The zeros of a version or a count tell it from a text that starts with the same letters."""
    return head.startswith(_MAGIC) and 0 in head[: _START.size]


def read_metadata(path: Path) -> Metadata:
    try:
        with path.open("rb", buffering=0) as file:
            return Metadata(path, lambda start, size: file.read(size))
    except OSError as error:
        raise unreadable(path, error) from error


def _packed(text: str) -> bytes:
    return struct.pack("<Q", len(text.encode())) + text.encode()
