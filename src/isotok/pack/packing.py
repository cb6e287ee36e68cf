"""A corpus to a folder of shards."""

import errno
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import accumulate, groupby
from typing import Any, Literal, get_args

from isotok import corpus
from isotok.arguments import check_type, integer, string, switch
from isotok.corpus import InputFormat, Inputs, Source
from isotok.corpus.batches import all_bad
from isotok.corpus.sources import StrPath
from isotok.errors import InputError, SourceError, as_source_errors
from isotok.extras import require
from isotok.io import uris
from isotok.io.progress import check_progress
from isotok.pack import cluster, iterables, local, manifest, resuming
from isotok.pack.chats import chat_settings
from isotok.pack.encoding import ids_around
from isotok.pack.identity import hashes_of
from isotok.pack.layouts import Format, id_type
from isotok.pack.manifest import InputEntry, Manifest, Recipe, Settings, Shard
from isotok.pack.output import Output
from isotok.pack.planning import plan_units
from isotok.pack.units import Job, Outcome, Outcomes, Stop, Unit, Watcher, still_valid
from isotok.tokenizer import Tokenizer, core_of

Engine = Literal["local", "ray"]

SHARD_BYTES = 256_000_000
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@as_source_errors()
def write(
    tokenizer: Tokenizer,
    inputs: Inputs,
    folder: StrPath,
    *,
    format: Format = "npy",
    field: str | None = None,
    input_format: InputFormat | None = None,
    chat: bool = False,
    chat_template: str | None = None,
    chat_variables: Mapping[str, Any] | None = None,
    eos: bool | str = False,
    add_special_tokens: bool = False,
    parse_special: bool = False,
    skip_bad: bool = False,
    shard_bytes: int = SHARD_BYTES,
    engine: Engine = "local",
    address: str | None = None,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Manifest:
    """Encode a corpus into `folder`, or go on where an earlier call stopped.

    With `chat`, each record is a conversation, and is stored with the mask of its labels.
    `eos` appends the tokenizer's end token to each document, or the token that it spells.
    `progress` is called with the bytes of input that are done, and their total.
    """
    before, after = ids_around(tokenizer, add_special_tokens)
    _check_options(format, eos, engine, address, progress)
    shard_bytes = integer("shard_bytes", shard_bytes, least=1)
    chat, skip_bad = switch("chat", chat), switch("skip_bad", skip_bad)
    parse_special = switch("parse_special", parse_special)
    if chat and add_special_tokens:
        raise InputError("a chat template writes BOS and its kin; leave --add-special-tokens out.")
    if not chat and (chat_template is not None or chat_variables is not None):
        raise InputError("a chat template and its variables are for conversations; pass --chat.")
    chat_entry = chat_settings(tokenizer, chat_template, chat_variables) if chat else None
    cores = local.pack_threads(threads)
    # A template such as T5's ends the document already.
    if eos is not False and after[-1:] != [end := _end_id(tokenizer, eos)]:
        after.append(end)
    output = Output(uris.checked_name("folder", folder))
    sources = corpus.find(
        inputs, field=field, input_format=input_format, chat=chat, output=output.location
    )
    _check_sources(sources)
    settings = Settings(
        field=sources[0].column,
        parse_special=parse_special,
        ids_before=before,
        ids_after=after,
        shard_bytes=shard_bytes,
    )
    if chat_entry:
        settings["chat"] = chat_entry
    report = progress or (lambda done, total: None)
    with _explaining_no_room(output), output.claimed() as earlier:
        sources = [iterables.as_file(source, n, output) for n, source in enumerate(sources)]
        identity, checksum = hashes_of(tokenizer)
        recipe = Recipe(
            isotok_pack=manifest.CHAT_VERSION if chat else manifest.TEXT_VERSION,
            format=format,
            dtype=id_type(format, tokenizer.vocab_size),
            tokenizer={
                "hash": identity,
                "vocab_size": tokenizer.vocab_size,
                "source": core_of(tokenizer).skeleton.origin.source,
            },
            settings=settings,
            inputs=[_entry(source, output) for source in sources],
        )
        control = None if parse_special else checksum
        job = Job(output, format, recipe["dtype"], settings, skip_bad, control, chat_template)
        units = _begin(job, recipe, sources, earlier)

        def run(units: Sequence[Unit]) -> list[Shard]:
            if engine == "ray":
                made = cluster.run_units(job, units, tokenizer, cores, address)
            else:
                made = local.run_units(job, units, tokenizer, cores)
            with closing(made):
                return list(_in_order(units, _awaited(units, made, report)))

        shards = run(units)
        if len({shard.get("control_xxh128") for shard in shards}) > 1:
            # Shards that were taken over may hold a token that the new ones keep as text.
            kept = [shard if shard.get("control_xxh128") == control else None for shard in shards]
            shards = run([unit._replace(earlier=kept[unit.number]) for unit in units])
        return output.finish(_manifest(recipe, shards))


@contextmanager
def _explaining_no_room(output: Output) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise SourceError(
            f"cannot write {output.name}: {error.strerror}; make room and run the same "
            "command again, which resumes."
        ) from None


def _begin(
    job: Job, recipe: Recipe, sources: Sequence[Source], earlier: Recipe | None
) -> list[Unit]:
    plan = plan_units(sources, job.settings["shard_bytes"])
    shards, proofs = resuming.take_over(job.output, earlier, recipe, len(plan))
    digits = max(5, len(str(len(plan))))
    units = [
        Unit(n, f"{n:0{digits}}", parts, shards[n], n < proofs) for n, parts in enumerate(plan)
    ]
    if proofs == 1:
        # The others may replace shards, so they must not start before it has passed.
        still_valid(job, units[0], Watcher())
    job.output.begin(recipe, shards)
    return units


def _check_options(layout: str, eos: object, engine: str, address: object, progress: Any) -> None:
    if progress is not None:
        check_progress(progress, ("done", "total"))
    check_type("the address", address, str | None, "a str such as 'host:6379'")
    check_type("eos", eos, bool | str, "True, False or a token's text")
    if string("format", layout) not in get_args(Format):
        raise InputError(f"the format is npy, megatron or parquet, not {layout!r}.")
    if string("engine", engine) not in get_args(Engine):
        raise InputError(f"the engine is local or ray, not {engine!r}.")
    if address and engine != "ray":
        raise InputError("an address names a Ray cluster; pass --engine ray with it.")
    if layout == "parquet":
        require("pyarrow", extra="tables", purpose="Writing Parquet")


def _end_id(tokenizer: Tokenizer, eos: Literal[True] | str) -> int:
    token = core_of(tokenizer).skeleton.config.named_tokens.get("eos_token") if eos is True else eos
    end = None if token is None else tokenizer.token_to_id(token)
    if end is None:
        problem = "names no end token" if token is None else f"has no token {token!r}"
        example = ", ".join(list(tokenizer.special_tokens)[:5]) or "none"
        raise InputError(
            f"the tokenizer {problem}; name one with --eos-token (special tokens: {example})."
        )
    return end


def _check_sources(sources: Sequence[Source]) -> None:
    if not sources:
        raise InputError("there are no inputs; name a file, a folder or a glob.")
    for source in sources:
        if source.size is None and source.documents is None:
            raise InputError(
                f"{source.name} can be read only once, so packing could not resume; save it first."
            )


def _entry(source: Source, output: Output) -> InputEntry:
    entry = InputEntry(name=source.name, format=str(source.format), bytes=source.size)
    if source.format != "texts":
        entry["path"] = output.path_to(source.location)
    return entry


def _awaited(
    units: Sequence[Unit], made: Outcomes, progress: Callable[[int, int], None]
) -> Iterator[Outcome]:
    done, total = 0, sum(unit.size for unit in units)
    for ended in accumulate(unit.size for unit in units):
        while isinstance(outcome := next(made), int):
            progress(done := max(done, outcome), total)
        if isinstance(outcome, Exception):
            raise outcome
        progress(done := max(done, ended), total)
        yield outcome


def _in_order(units: Sequence[Unit], made: Iterable[Outcome]) -> Iterator[Shard]:
    """Judge and number the bad records of a file that several units have shared."""
    outcomes = zip(units, made, strict=True)
    for source, group in groupby(outcomes, lambda outcome: outcome[0].parts[0].source):
        lines_before, documents, reason = 0, 0, None
        for unit, shard in group:
            if isinstance(shard, Stop):
                line = shard.record.line + lines_before
                raise shard.record._replace(line=line).error(shard.source)
            for record in shard["skipped"]:
                if record["line"]:
                    record["line"] += lines_before - shard["lines_before"]
                if unit.parts[0].end is not None:
                    reason = reason or record["reason"]
            shard["lines_before"] = lines_before
            lines_before += shard["lines"]
            documents += shard["documents"]
            yield shard
        if reason and not documents:
            raise all_bad(source, reason)


def _manifest(recipe: Recipe, shards: list[Shard]) -> Manifest:
    documents = sum(shard["documents"] for shard in shards)
    if not documents:
        raise InputError("there is nothing to pack: the inputs hold no records; check them.")
    return Manifest(
        isotok_pack=recipe["isotok_pack"],
        format=recipe["format"],
        dtype=recipe["dtype"],
        documents=documents,
        tokens=sum(shard["tokens"] for shard in shards),
        skipped_count=sum(shard["skipped_count"] for shard in shards),
        tokenizer=recipe["tokenizer"],
        settings=recipe["settings"],
        inputs=recipe["inputs"],
        shards=shards,
    )
