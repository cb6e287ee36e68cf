"""Which format a file has: by its name, and where that does not say, by how it begins."""

import posixpath
import re
from collections.abc import Sequence

from isotok import _native
from isotok.corpus import compression
from isotok.corpus.sources import DEFAULT_FIELD, STANDARD_INPUT, InputFormat, Source
from isotok.errors import InputError

HEAD_BYTES = 1 << 16

_FORMATS: dict[str, InputFormat] = {
    **dict.fromkeys([".jsonl", ".ndjson", ".jl", ".jsonlines", ".ldjson"], "jsonl"),
    **dict.fromkeys([".parquet", ".pq", ".parq"], "parquet"),
    ".csv": "csv",
    ".tsv": "tsv",
}
_JSON_ARRAY = re.compile(rb"(\xef\xbb\xbf)?\s*\[\s*\{")
_JSON_RECORD = re.compile(rb"(\xef\xbb\xbf)?\s*[{[]")
_TEXT_SUFFIXES = {".txt", ".text", ".md"}
_CONTAINERS = {".tar", ".tgz", ".zip", ".7z", ".rar", ".lz4", ".arrow", ".feather", ".xlsx"}
# What `split` and its kin append: train.jsonl.00, train.jsonl.part3, train.jsonl-00001-of-00008.
_PART_NUMBER = re.compile(r"([._-](part|of)?[._-]?\d+)+$")


def _suffixes(name: str) -> tuple[str, bool]:
    """The suffix that may tell the format, and whether one of compression follows it."""
    base, last = _split_suffix(name.rpartition("/")[2].lower())
    return (_split_suffix(base)[1], True) if last in compression.SUFFIXES else (last, False)


def _split_suffix(name: str) -> tuple[str, str]:
    return posixpath.splitext(_PART_NUMBER.sub("", name))


def is_named_compressed(name: str) -> bool:
    return _suffixes(name)[1]


def stem(name: str) -> str:
    """`hi` for `corpus/hi.txt.gz`."""
    base = posixpath.splitext(name.rpartition("/")[2])[0]
    return posixpath.splitext(base)[0] if is_named_compressed(name) else base


def by_name(name: str) -> InputFormat | None:
    if (suffix := _suffixes(name)[0]) in _CONTAINERS:
        raise InputError(
            f"{name} is not plain text, JSONL, Parquet or CSV; unpack it, or export its text as "
            "one of these."
        )
    return _FORMATS.get(suffix)


def by_content(source: Source, head: bytes) -> InputFormat | None:
    """`head` is the first HEAD_BYTES, decompressed. None for an empty file of no stated kind."""
    is_called_text = _is_called_text(source)
    if _suffixes(source.name)[0] == ".json":
        if _JSON_ARRAY.match(head):
            raise InputError(
                f"{source.name} is one JSON array; give each record a line, as `jq -c '.[]'` does."
            )
        return "jsonl"
    if not head and not is_called_text:
        return None
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if source.is_chat:
        return "jsonl" if _JSON_RECORD.match(head) else "text"
    records = _json_records(head, source.column)
    if records and (source.field is not None or not is_called_text):
        return "jsonl"
    # A single short object may well be a text, such as a prompt.
    if records > 1 or (records and len(head) == HEAD_BYTES):
        raise InputError(
            f"{source.name} could be plain text or JSONL; pass --input-format jsonl to read a "
            "field of each line, or --input-format text to take it as it stands."
        )
    return "text"


def _is_called_text(source: Source) -> bool:
    return source.location == STANDARD_INPUT or _suffixes(source.name)[0] in _TEXT_SUFFIXES


def _json_records(head: bytes, field: str) -> int:
    """How many lines are JSON objects, or 0 if most are not. The last may be cut short."""
    if not head.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
        return 0
    scanner = _native.JsonlScanner(field)
    is_whole = len(head) < HEAD_BYTES
    # The scanner holds its last few bytes back, so blanks follow a whole file.
    texts, _, _, bad = scanner.feed(head + (b"\n" * 32 if is_whole else b""))
    malformed = sum(not lacks_field for _, _, lacks_field in bad)
    records = len(texts) + len(bad) - malformed
    return max(records, 1) if records >= malformed else 0


def check_hold_chats(sources: Sequence[Source]) -> None:
    for source in sources:
        if source.format in ("text", "csv", "tsv"):
            raise InputError(
                f"{source.name} is {source.format}, and conversations are read from JSONL or "
                "Parquet; save them as one of these, or leave the file out."
            )


def check_field_used(sources: Sequence[Source]) -> None:
    """Records of a kind that was not recognised would otherwise pass for plain text."""
    if all(source.format == "text" for source in sources):
        for source in sources:
            if source.column != DEFAULT_FIELD or (source.field and not _is_called_text(source)):
                raise InputError(
                    f"{source.name} looks like plain text, which has no field {source.field!r}; "
                    "say what it is with --input-format, or leave --field out."
                )
