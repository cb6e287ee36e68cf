"""A source, or a part of one, as batches of documents."""

import codecs
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

from isotok import _native
from isotok.arguments import has_surrogate
from isotok.corpus import chats, delimited, kinds, parquet
from isotok.corpus.batches import (
    BadRecord,
    Digest,
    RecordBatch,
    all_bad,
    field_missing,
    in_batches,
)
from isotok.corpus.blocks import Block, read_blocks
from isotok.corpus.sources import Part, Source
from isotok.corpus.tables import LONGEST_ROW
from isotok.errors import InputError, as_source_errors


def read(source: Source) -> Iterator[RecordBatch]:
    """Bad records are only listed, and a file that cannot be read raises."""
    return read_part(Part(identified(source), source.size or 0), lambda content: None)


def screened(source: Source, skip_bad: bool) -> Iterator[RecordBatch]:
    """As `read`, but a bad record raises. With `skip_bad`, only a source of nothing else does."""
    first_bad, has_document = None, False
    for batch in read(source):
        first_bad = first_bad or next(iter(batch.bad), None)
        if first_bad and not skip_bad:
            raise first_bad.error(source)
        has_document = has_document or len(batch.texts) > batch.is_open
        yield batch
    if first_bad and not has_document:
        raise all_bad(source, first_bad.reason)


@as_source_errors()
def identified(source: Source) -> Source:
    """The source with its format. A pipe is opened for that, so read it through the result."""
    if source.format:
        return source
    blocks = read_blocks(Part(source, 0))
    first = next(blocks)
    kind = kinds.by_content(source, first[0][: kinds.HEAD_BYTES]) or "text"
    source = replace(source, format=kind, blocks=chain([first], blocks))
    kinds.check_field_used([source])
    return source


def divide(source: Source, limit: int) -> Iterator[Part]:
    """Parts of about `limit` bytes that can be read apart, where the format has such."""
    size = source.size or 0
    if source.format == "parquet":
        yield from parquet.divide(source, limit)
    elif source.format in ("jsonl", "texts") and not source.is_compressed and size > limit:
        for start in range(0, size, limit):
            end = min(start + limit, size)
            yield Part(source, end - start, start, end)
    else:
        yield Part(source, size)


def read_part(part: Part, digest: Digest) -> Iterator[RecordBatch]:
    source = part.source
    if source.documents is not None:
        # What the caller's own iterable raises stays as it is.
        yield from in_batches(documents(source), lambda: 0)
        return
    with as_source_errors():
        if source.format == "parquet":
            yield from parquet.read(part, digest)
        else:
            blocks = _digested(source.blocks or read_blocks(part), digest)
            reader = {"text": _text, "jsonl": _jsonl}.get(source.format or "text", _by_line)
            yield from (_by_line if source.is_chat else reader)(source, blocks)


def _digested(blocks: Iterable[Block], digest: Digest) -> Iterator[Block]:
    for block in blocks:
        digest(block[0])
        yield block


def documents(source: Source) -> Iterator[str | bytes | BadRecord]:
    """Those of an iterable."""
    assert source.documents is not None
    convert = chats.as_json if source.is_chat else _document
    return (convert(item, source.column) for item in source.documents)


def _document(item: object, field: str) -> str | BadRecord:
    if isinstance(item, Mapping):
        if field not in item:
            return field_missing(field, item)
        item = item[field]
    if not isinstance(item, str):
        return BadRecord(0, f"its text is {type(item).__name__}, not a string")
    if has_surrogate(item):
        return BadRecord(0, "its text has a lone surrogate, which is not a character")
    return item


def _jsonl(source: Source, blocks: Iterable[Block]) -> Iterator[RecordBatch]:
    scanner = _native.JsonlScanner(source.column)
    for block, position in blocks:
        texts, is_open, drops_open, bad = scanner.feed(block)
        records = [BadRecord(*record) for record in bad]
        yield RecordBatch(texts, position, scanner.lines, is_open, drops_open, records)


def _text(source: Source, blocks: Iterable[Block]) -> Iterator[RecordBatch]:
    decoder = codecs.getincrementaldecoder("utf-8")()
    lines, bom = 0, "\ufeff"
    # A small file is then one closed batch, which halves the calls that it costs.
    for (block, position), (following, _) in pairwise(chain(blocks, [(b"", 0)])):
        try:
            text = decoder.decode(block, final=not following)
        except UnicodeDecodeError as error:
            raise not_utf8(source.name, error, lines) from None
        yield RecordBatch([text.removeprefix(bom)], position, 0, is_open=bool(following))
        if not following:
            return
        lines, bom = lines + block.count(b"\n"), ""


def not_utf8(name: str, error: UnicodeDecodeError, lines_before: int = 0) -> InputError:
    line = lines_before + error.object.count(b"\n", 0, error.start) + 1
    return InputError(
        f"{name} is not UTF-8 (byte 0x{error.object[error.start]:02X} on line {line:,}); "
        "convert it to UTF-8 first."
    )


def _by_line(source: Source, blocks: Iterable[Block]) -> Iterator[RecordBatch]:
    position = 0

    def lines() -> Iterator[bytes]:
        nonlocal position
        held, bom = bytearray(), codecs.BOM_UTF8
        for block, position in blocks:  # noqa: B007 (the batches report it)
            # A CR at the very end may be half of a CRLF.
            end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
            if end or not block:
                yield from (bytes(held) + block[:end]).removeprefix(bom).splitlines(keepends=True)
                held, bom = bytearray(), b""
            held += block[end:]
            if len(held) > 4 * LONGEST_ROW and source.format != "texts":
                remedy = "divide that record" if source.is_chat else "save the table as JSONL"
                raise InputError(
                    f"{source.name} has a line of over {4 * LONGEST_ROW:,} bytes; {remedy}."
                )

    rows: Iterable[str | bytes | BadRecord | None]
    if source.format == "texts":
        rows = map(_saved_item, lines())
    elif source.is_chat:
        rows = (line.strip() or None for line in lines())
    else:
        rows = delimited.texts(source, lines())
    return in_batches(rows, lambda: position)


def _saved_item(line: bytes) -> str | bytes | BadRecord:
    if line.startswith(b"{"):
        return line
    item: str | list[Any] = json.loads(line)
    return BadRecord(*item) if isinstance(item, list) else item
