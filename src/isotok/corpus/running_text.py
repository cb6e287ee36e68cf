"""A source as one text, for work that does not care where documents end, such as training."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace

from isotok.corpus.batches import BadRecord
from isotok.corpus.records import identified, screened
from isotok.corpus.sources import Source

# Each block is held in several forms at once. Larger ones add memory, and no speed.
_READ_BYTES = 1 << 19


def running_text(
    source: Source, block_chars: int, skip: Callable[[BadRecord], None] | None = None
) -> Iterator[tuple[str, int]]:
    """Blocks of `block_chars` characters, but for the last, each with the stored bytes read so far.

    Every line and every document ends with LF, so the blocks are the same in any format.
    A bad record raises, unless `skip` is there to be told of it.
    """
    rest, position = "", 0
    source = replace(identified(source), block_bytes=_READ_BYTES)
    for text, position in _lines(source, skip):
        text = rest + text
        whole = len(text) - len(text) % block_chars
        for start in range(0, whole, block_chars):
            yield text[start : start + block_chars], position
        rest = text[whole:]
    if rest:
        yield rest, position


def _lines(source: Source, skip: Callable[[BadRecord], None] | None) -> Iterator[tuple[str, int]]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    # What has been read of the open document and not handed on, and its last character.
    held: list[str] = []
    last = "\n"
    for batch in screened(source, skip is not None):
        if skip:
            for record in batch.bad:
                skip(record)
        if batch.drops_open:
            held, last = [], "\n"
            newlines.reset()
        ready: list[str] = []
        for number, raw in enumerate(batch.texts, 1):
            has_ended = number < len(batch.texts) or not batch.is_open
            # The decoder is many times slower than this search, and changes only returns.
            has_return = "\r" in raw or newlines.getstate()[1]
            held.append(newlines.decode(raw, final=has_ended) if has_return else raw)
            last = held[-1][-1:] or last
            if has_ended and last != "\n":
                held.append(last := "\n")
            # A record that may yet be skipped waits for its end.
            if has_ended or skip is None or source.format == "text":
                ready += held
                held = []
        yield "".join(ready), batch.position
