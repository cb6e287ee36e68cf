"""What every reader yields: a bounded amount of text, whatever the size of a document."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from isotok.corpus.sources import Source
from isotok.errors import InputError

# Input is read this much at a time.
BLOCK_BYTES = 1 << 21
# Rendering is slow, and progress and Ctrl-C wait for a batch to end.
_CHAT_COST = 16

# Is given the content as it is read, so that a later run can tell whether it has changed.
Digest = Callable[[bytes], None]

_RECORD_NAMES = {"parquet": "row", "csv": "row", "tsv": "row", "texts": "item"}


class BadRecord(NamedTuple):
    # The line or the row, counted from 0 at the start of the part that was read.
    line: int
    reason: str
    lacks_field: bool = False

    def error(self, source: Source) -> InputError:
        if source.format == "text":
            return InputError(f"{source.name}: {self.reason}; mend it, or leave the file out.")
        remedy = field_remedy(source) if self.lacks_field else "mend it"
        return InputError(
            f"{source.name}, {_RECORD_NAMES.get(source.format or '', 'line')} {self.line + 1:,}: "
            f"{self.reason}; {remedy}, or pass --skip-bad to leave it out."
        )


def field_missing(field: str, keys: Iterable[object]) -> BadRecord:
    listed = ", ".join(map(str, islice(keys, 20)))
    return BadRecord(0, f"it has no field {field!r}, only {listed}", lacks_field=True)


def field_remedy(source: Source) -> str:
    if source.is_chat:
        return "name the messages with --field"
    return "name the text with --field (conversations need pack --chat)"


def all_bad(source: Source, reason: str) -> InputError:
    """For a source without one good record: skipping its records would drop it whole."""
    if source.format == "text":
        return BadRecord(0, reason).error(source)
    return InputError(
        f"{source.name}: every record is bad (the first: {reason}); check --field and "
        "--input-format, mend it, or leave it out."
    )


class RecordBatch(NamedTuple):
    """The next documents. If the previous batch was open, the first text goes on with its last."""

    texts: list[str]
    # How far reading has come: in stored bytes, and in whole lines or rows.
    position: int
    lines: int
    is_open: bool = False
    # The document that was left open is bad, so the first text starts a new one after all.
    drops_open: bool = False
    bad: Sequence[BadRecord] = ()
    # In place of texts: the line or row of each chat record, and its JSON.
    chats: Sequence[tuple[int, bytes]] = ()


def in_batches(
    rows: Iterable[str | bytes | BadRecord | None], position: Callable[[], int]
) -> Iterator[RecordBatch]:
    """For readers that come by a row at a time. Bytes are a chat, and None is no record."""
    texts: list[str] = []
    bad: list[BadRecord] = []
    chats: list[tuple[int, bytes]] = []
    filled = count = 0
    for count, row in enumerate(rows, 1):
        if isinstance(row, BadRecord):
            bad.append(row._replace(line=count - 1))
        elif isinstance(row, bytes):
            chats.append((count - 1, row))
            filled += len(row) * _CHAT_COST
        elif row is not None:
            for start in range(0, len(row) or 1, BLOCK_BYTES):
                if start:
                    yield RecordBatch(texts, position(), count - 1, is_open=True, bad=bad)
                    texts, bad, filled = [], [], 0
                texts.append(row[start : start + BLOCK_BYTES])
                filled += len(texts[-1])
        # Empty and bad rows take room too.
        filled += 16
        if filled >= BLOCK_BYTES:
            yield RecordBatch(texts, position(), count, bad=bad, chats=chats)
            texts, bad, chats, filled = [], [], [], 0
    yield RecordBatch(texts, position(), count, bad=bad, chats=chats)
