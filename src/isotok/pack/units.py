"""A unit of work: some parts of the input become one shard. Every engine runs just this."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import xxhash

from isotok.errors import InputError
from isotok.pack import manifest, storage
from isotok.pack.bad_records import describe_bad
from isotok.pack.chunks import Chunk
from isotok.pack.encoding import Encoder, Wrapping
from isotok.pack.inputs import Part
from isotok.pack.layouts import LAYOUTS, Format
from isotok.pack.manifest import Settings, Shard, Skipped, StoredFile
from isotok.pack.output import Output
from isotok.pack.readers import read_part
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


class Unit(NamedTuple):
    number: int
    name: str
    parts: Sequence[Part]
    # What an earlier run made of it.
    earlier: Shard | None


class Watcher(Protocol):
    def advance(self, stored_bytes: int = 0) -> None:
        """Called often. Raises to end the work."""

    def threads(self) -> int: ...


def run_unit(job: Job, unit: Unit, tokenizer: Tokenizer, watcher: Watcher) -> Shard:
    """Make the shard unless it is there already.

    Without `skip_bad` it ends at the first bad record, and only reports that. Lines count
    from where their part starts, since only the earlier shards know what came before.
    """
    earlier = unit.earlier
    if earlier is not None:
        _check_input(job, unit, earlier, watcher)
        folder = job.output.location
        if all(manifest.is_intact(folder, file, watcher.advance) for file in earlier["files"]):
            return earlier
    with job.output.scratch() as scratch:
        layout = LAYOUTS[job.format]
        spool = Spool(scratch, np.dtype(job.dtype).newbyteorder("<"), layout.header_bytes)
        shard = _encode(job, unit, tokenizer, spool, watcher)
        if shard["skipped_count"] and not job.skip_bad:
            return shard
        _check_unchanged(unit.parts)
        if spool.documents:
            paths = layout.write(spool, watcher.advance)
            for path, suffix in zip(paths, layout.suffixes, strict=True):
                shard["files"].append(_publish(job.output, path, unit.name + suffix, watcher))
    job.output.record(unit.number, shard)
    return shard


def _encode(job: Job, unit: Unit, tokenizer: Tokenizer, spool: Spool, watcher: Watcher) -> Shard:
    settings = job.settings
    wrapping = Wrapping(tuple(settings["ids_before"]), tuple(settings["ids_after"]))
    encoder = Encoder(tokenizer, wrapping, settings["parse_special"], watcher.threads)
    digest = xxhash.xxh3_128()
    skipped: list[Skipped] = []
    skipped_count = lines = 0
    for part in unit.parts:
        lines_before_part = lines
        for encoded in encoder.encode(_watched(part, settings["field"], digest.update, watcher)):
            spool.add(encoded)
            lines = lines_before_part + encoded.lines
            listed = encoded.bad[: MOST_LISTED - len(skipped)]
            skipped += [describe_bad(part.file, *record) for record in listed]
            skipped_count += len(encoded.bad)
            if skipped and not job.skip_bad:
                break
        if skipped and not job.skip_bad:
            break
    return Shard(
        documents=spool.documents,
        tokens=spool.ids.size,
        files=[],
        input_xxh128=digest.hexdigest(),
        lines=lines,
        lines_before=0,
        skipped_count=skipped_count,
        skipped=skipped,
    )


def _watched(
    part: Part, field: str, digest: Callable[[bytes], None], watcher: Watcher
) -> Iterator[Chunk]:
    reached = 0
    for chunk in read_part(part, field, digest):
        position = min(chunk.position, part.size)
        watcher.advance(position - reached)
        reached = position
        yield chunk
    watcher.advance(part.size - reached)


def _check_input(job: Job, unit: Unit, earlier: Shard, watcher: Watcher) -> None:
    digest = xxhash.xxh3_128()
    for part in unit.parts:
        for _ in _watched(part, job.settings["field"], digest.update, watcher):
            pass
    if digest.hexdigest() != earlier["input_xxh128"]:
        first, last = unit.parts[0].file.name, unit.parts[-1].file.name
        names = first if first == last else f"one of the files from {first} to {last}"
        raise job.output.refusal(f"from {names}, which has changed since")


def _check_unchanged(parts: Sequence[Part]) -> None:
    for file in (part.file for part in parts):
        if storage.status(file.location) != (False, file.size, file.modified):
            raise InputError(f"{file.name} changed while it was read; pack it once it is complete.")


def _publish(output: Output, path: Path, name: str, watcher: Watcher) -> StoredFile:
    checksum = manifest.checksum(str(path), watcher.advance)
    stored = StoredFile(name=name, bytes=path.stat().st_size, xxh128=checksum)
    output.publish(path, name)
    return stored
