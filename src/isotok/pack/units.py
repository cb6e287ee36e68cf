"""A unit of work: some parts of the input become one shard. Every engine runs just this."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
import xxhash

from isotok.corpus.batches import BadRecord, Digest, RecordBatch, all_bad
from isotok.corpus.records import read_part
from isotok.corpus.sources import Part, Source
from isotok.errors import InputError
from isotok.io import storage
from isotok.pack.chats import ChatEncoder
from isotok.pack.encoding import LONGEST_UNCUT, Deferred, Encoded, Encoder, resolved
from isotok.pack.layouts import LAYOUTS, Format
from isotok.pack.manifest import Settings, Shard, Skipped, StoredFile, checksum, is_intact
from isotok.pack.output import Output
from isotok.pack.relay import Relay
from isotok.pack.spool import Spool
from isotok.tokenizer import Tokenizer

# Beyond this many in a shard, skipped records are only counted.
MOST_LISTED = 1000


class Job(NamedTuple):
    """What all units of a run share."""

    output: Output
    format: Format
    dtype: str
    settings: Settings
    skip_bad: bool
    control_xxh128: str | None
    chat_template: str | None


class Unit(NamedTuple):
    number: int
    name: str
    parts: Sequence[Part]
    # What an earlier run made of it, and whether the run must end if its input has changed.
    earlier: Shard | None
    is_proof: bool

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


class Stop(NamedTuple):
    """The bad record at which a unit ended."""

    source: Source
    record: BadRecord


Outcome = Shard | Stop
# What an engine gives: each unit's outcome in order, and ten times a second while the next is
# awaited, as many bytes of input as it knows to be done.
Outcomes = Generator[Outcome | Exception | int, None, None]


class Watcher:
    def advance(self, stored_bytes: int = 0) -> None:
        """Called often. An engine may raise here to end the work."""

    def threads(self) -> int:
        return 1


def run_unit(job: Job, unit: Unit, tokenizer: Tokenizer, watcher: Watcher) -> Outcome:
    """Make the shard unless it is there already.

    Lines count from where their part starts, since only the earlier shards know what came before.
    """
    earlier, poll = still_valid(job, unit, watcher), watcher.advance
    if earlier and (job.skip_bad or not earlier["skipped_count"]):
        folder = job.output.location
        if all(is_intact(folder, file, poll) for file in earlier["files"]):
            watcher.advance(unit.size)
            return earlier
    with job.output.scratch() as scratch:
        layout = LAYOUTS[job.format]
        dtype = np.dtype(job.dtype).newbyteorder("<")
        spool = Spool(scratch, dtype, layout.header_bytes, "chat" in job.settings)
        shard = _encode(job, unit, tokenizer, spool, watcher)
        if isinstance(shard, Stop):
            return shard
        _check_unchanged(unit.parts)
        if earlier and earlier["tokens"] != shard["tokens"] and not earlier["skipped_count"]:
            # The hash leaves out which unflagged tokens count as control tokens.
            raise job.output.refusal("with other control tokens, so this text had other ids")
        if job.control_xxh128:
            shard["control_xxh128"] = job.control_xxh128
        paths = layout.write(spool, poll) if spool.documents else []
        names = (unit.name + suffix for suffix in layout.suffixes)
        shard["files"] = [
            StoredFile(name=name, bytes=path.stat().st_size, xxh128=checksum(str(path), poll))
            for path, name in zip(paths, names, strict=False)
        ]
        if earlier and earlier["files"] == shard["files"]:
            shard = earlier
        else:
            job.output.reopen()
        for path, file in zip(paths, shard["files"], strict=True):
            job.output.publish(path, file["name"])
    job.output.record(unit.number, shard)
    return shard


def still_valid(job: Job, unit: Unit, watcher: Watcher) -> Shard | None:
    """The earlier shard, if it was made from what the unit's input holds now."""
    earlier, sizes = unit.earlier, _sizes_digest(unit.parts)
    if earlier is None:
        return None
    if earlier.get("sizes_xxh128", sizes) == sizes and all(
        file["name"].startswith(f"{unit.name}.") for file in earlier["files"]
    ):
        digest = xxhash.xxh3_128()
        for part in unit.parts:
            for _ in read_part(part, digest.update):
                watcher.advance()
        if digest.hexdigest() == earlier["input_xxh128"]:
            return earlier
    if unit.is_proof:
        first, last = unit.parts[0].source.name, unit.parts[-1].source.name
        names = f"{first} holds" if first == last else f"the files from {first} to {last} hold"
        raise job.output.refusal(f"from other text than {names}")
    return None


def _sizes_digest(parts: Sequence[Part]) -> str:
    """The content's checksum does not show where one text file ends and the next begins."""
    return xxhash.xxh3_128_hexdigest(" ".join(str(part.size) for part in parts).encode())


def _encoder(job: Job, tokenizer: Tokenizer, watcher: Watcher) -> Encoder | ChatEncoder:
    settings = job.settings
    if "chat" in settings:
        return ChatEncoder(tokenizer, settings, job.chat_template, watcher.threads)
    around = settings["ids_before"], settings["ids_after"]
    return Encoder(tokenizer, *around, settings["parse_special"], LONGEST_UNCUT)


class _Step(NamedTuple):
    part: Part
    # None at the part's end.
    batch: Encoded | Deferred | None


class _Stopped(Exception):
    """Its argument is a `Stop`."""


class _Tally:
    """Puts a unit's batches into its spool, and keeps count of the lines and the bad records."""

    def __init__(self, spool: Spool, skip_bad: bool) -> None:
        self._spool, self._skip_bad = spool, skip_bad
        self.skipped: list[Skipped] = []
        self.skipped_count = self.lines = 0
        self._begin_part()

    def _begin_part(self) -> None:
        self._lines_before, self._documents_before = self.lines, self._spool.documents
        self._first_bad: BadRecord | None = None

    def add(self, step: _Step, encoded: Encoded | None) -> None:
        source = step.part.source
        if encoded is None:
            is_empty = step.part.end is None and self._spool.documents == self._documents_before
            if self._first_bad and is_empty:
                raise all_bad(source, self._first_bad.reason)
            self._begin_part()
            return
        if encoded.bad and not self._skip_bad:
            raise _Stopped(Stop(source, min(encoded.bad)))
        self._spool.add(encoded)
        self.lines = self._lines_before + encoded.lines
        for bad in encoded.bad[: MOST_LISTED - len(self.skipped)]:
            self.skipped.append(Skipped(file=source.name, line=bad.line + 1, reason=bad.reason))
        self.skipped_count += len(encoded.bad)
        self._first_bad = self._first_bad or next(iter(encoded.bad), None)


def _encode(job: Job, unit: Unit, tokenizer: Tokenizer, spool: Spool, watcher: Watcher) -> Outcome:
    encoder, tally = _encoder(job, tokenizer, watcher), _Tally(spool, job.skip_bad)
    digest = xxhash.xxh3_128()

    def read() -> Generator[_Step, None, None]:
        for part in unit.parts:
            for batch in encoder.encode(_watched(part, digest.update, watcher)):
                yield _Step(part, batch)
            yield _Step(part, None)

    def encode(step: _Step) -> Encoded | None:
        return None if step.batch is None else resolved(step.batch, 1)

    def threads(step: _Step) -> int:
        return watcher.threads() if callable(step.batch) else 1

    try:
        with closing(read()) as steps:
            Relay(steps, encode, tally.add, threads).run()
    except _Stopped as stopped:
        stop: Stop = stopped.args[0]
        return stop
    return Shard(
        documents=spool.documents,
        tokens=spool.ids.size,
        files=[],
        input_xxh128=digest.hexdigest(),
        sizes_xxh128=_sizes_digest(unit.parts),
        lines=tally.lines,
        lines_before=0,
        skipped_count=tally.skipped_count,
        skipped=tally.skipped,
    )


def _watched(part: Part, digest: Digest, watcher: Watcher) -> Iterator[RecordBatch]:
    reached = 0
    for batch in read_part(part, digest):
        position = min(batch.position, part.size)
        watcher.advance(position - reached)
        reached = position
        yield batch
    watcher.advance(part.size - reached)


def _check_unchanged(parts: Sequence[Part]) -> None:
    for file in (part.source for part in parts):
        if storage.status(file.location) != (False, file.size, file.modified):
            raise InputError(f"{file.name} changed while it was read; pack it once it is complete.")
