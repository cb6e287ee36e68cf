"""A source, or a part of one, as chunks of documents."""

import codecs
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, pairwise

from isotok import _native
from isotok.arguments import has_surrogate
from isotok.corpus import delimited, kinds, parquet
from isotok.corpus.blocks import Block, read_blocks
from isotok.corpus.chunks import BadRecord, Chunk, Digest, in_chunks, unreadable
from isotok.corpus.sources import Part, Source
from isotok.errors import InputError, as_source_errors


def read(source: Source) -> Iterator[Chunk]:
    """Bad records are only listed, and a file that cannot be read raises."""
    return read_part(Part(identified(source), source.size or 0), lambda content: None)


def screened(source: Source, skip_bad: bool) -> Iterator[Chunk]:
    """As `read`, but a bad record raises. With `skip_bad`, only a source of nothing else does."""
    first_bad, has_document = None, False
    for chunk in read(source):
        first_bad = first_bad or next(iter(chunk.bad), None)
        if first_bad and not skip_bad:
            raise first_bad.error(source)
        has_document = has_document or len(chunk.texts) > chunk.is_open
        yield chunk
    if first_bad and not has_document:
        raise unreadable(source, first_bad.reason)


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


def read_part(part: Part, digest: Digest) -> Iterator[Chunk]:
    source = part.source
    if source.documents is not None:
        # What the caller's own iterable raises stays as it is.
        yield from in_chunks(documents(source), lambda: 0)
        return
    with as_source_errors():
        if source.format == "parquet":
            yield from parquet.read(part, digest)
        else:
            blocks = _digested(source.blocks or read_blocks(part), digest)
            yield from _READERS[source.format or "text"](source, blocks)


def _digested(blocks: Iterable[Block], digest: Digest) -> Iterator[Block]:
    for block in blocks:
        digest(block[0])
        yield block


def documents(source: Source) -> Iterator[str | BadRecord]:
    """Those of an iterable."""
    assert source.documents is not None
    return (_document(item, source.column) for item in source.documents)


def _document(item: object, field: str) -> str | BadRecord:
    if isinstance(item, Mapping):
        if field not in item:
            keys = ", ".join(map(str, islice(item, 20)))
            return BadRecord(0, f"it has no field {field!r}, only {keys}", lacks_field=True)
        item = item[field]
    if not isinstance(item, str):
        return BadRecord(0, f"its text is {type(item).__name__}, not a string")
    if has_surrogate(item):
        return BadRecord(0, "its text has a lone surrogate, which is not a character")
    return item


def _jsonl(source: Source, blocks: Iterable[Block]) -> Iterator[Chunk]:
    scanner = _native.JsonlScanner(source.column)
    for block, position in blocks:
        texts, is_open, drops_open, bad = scanner.feed(block)
        records = [BadRecord(*record) for record in bad]
        yield Chunk(texts, position, scanner.lines, is_open, drops_open, records)


def _text(source: Source, blocks: Iterable[Block]) -> Iterator[Chunk]:
    decoder = codecs.getincrementaldecoder("utf-8")()
    lines, bom = 0, "\ufeff"
    # A small file is then one closed chunk, which halves the calls that it costs.
    for (block, position), (following, _) in pairwise(chain(blocks, [(b"", 0)])):
        try:
            text = decoder.decode(block, final=not following)
        except UnicodeDecodeError as error:
            raise not_utf8(source.name, error, lines) from None
        yield Chunk([text.removeprefix(bom)], position, 0, is_open=bool(following))
        if not following:
            return
        lines, bom = lines + block.count(b"\n"), ""


def not_utf8(name: str, error: UnicodeDecodeError, lines_before: int = 0) -> InputError:
    line = lines_before + error.object.count(b"\n", 0, error.start) + 1
    return InputError(
        f"{name} is not UTF-8 (byte 0x{error.object[error.start]:02X} on line {line:,}); "
        "convert it to UTF-8 first."
    )


_READERS = {
    "text": _text,
    "jsonl": _jsonl,
    # An iterable that has been saved.
    "texts": _jsonl,
    "csv": delimited.read,
    "tsv": delimited.read,
}
