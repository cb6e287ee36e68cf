"""A corpus to a folder of shards."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Literal, get_args

from isotok.errors import InputError, SourceError, as_source_errors
from isotok.extras import require
from isotok.pack import cluster, local, manifest
from isotok.pack.bad_records import bad_record_error
from isotok.pack.encoding import Wrapping, check_tokenizer, template_wrapping
from isotok.pack.identity import tokenizer_hash
from isotok.pack.inputs import InputFile, InputFormat, StrPath, find_files, plan_units
from isotok.pack.layouts import Format, id_type
from isotok.pack.manifest import Manifest, Recipe, Settings, Shard
from isotok.pack.output import Output
from isotok.pack.units import Job, Unit
from isotok.tokenizer import Tokenizer

Engine = Literal["local", "ray"]

SHARD_BYTES = 256_000_000
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@as_source_errors()
def write(
    tokenizer: Tokenizer,
    inputs: StrPath | Iterable[StrPath],
    folder: StrPath,
    *,
    format: Format = "npy",
    field: str = "text",
    input_format: InputFormat | None = None,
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
    """Encode files, folders or globs into `folder`, or go on where an earlier call stopped.

    `eos` appends the tokenizer's end token to each document, or the token that it spells.
    `progress` is called with the bytes of input that are done, and their total.
    """
    _check_options(tokenizer, format, shard_bytes, engine, address)
    before, after = _wrapping(tokenizer, add_special_tokens, eos)
    settings = Settings(
        field=field,
        parse_special=parse_special,
        ids_before=list(before),
        ids_after=list(after),
        shard_bytes=shard_bytes,
    )
    output = Output(os.fspath(folder))
    files = _rereadable(find_files(inputs, input_format, output.location))
    plan = plan_units(files, shard_bytes, field)
    recipe = _recipe(tokenizer, format, settings, files)
    job = Job(output, format, recipe["dtype"], settings, skip_bad)
    total = sum(part.size for parts in plan for part in parts)

    def report(done: int) -> None:
        if progress:
            progress(min(done, total), total)

    with output.claimed():
        try:
            earlier = output.begin(recipe, len(plan))
            digits = max(5, len(str(len(plan))))
            units = [Unit(n, f"{n:0{digits}}", parts, earlier[n]) for n, parts in enumerate(plan)]
            if engine == "ray":
                made = cluster.run_units(job, units, tokenizer, report, threads, address)
            else:
                made = local.run_units(job, units, tokenizer, report, local.pack_threads(threads))
            with closing(made):
                result = _manifest(recipe, list(_in_order(units, made, skip_bad)))
            output.finish(result)
        except BaseException as error:
            with suppress(OSError):
                output.tidy()
            if isinstance(error, OSError) and error.errno in _NO_ROOM:
                raise SourceError(
                    f"cannot write {output.name}: {error.strerror}; make room and run the same "
                    "command again, which resumes."
                ) from None
            raise
    return result


def _check_options(
    tokenizer: object, layout: str, shard_bytes: int, engine: str, address: str | None
) -> None:
    check_tokenizer(tokenizer)
    if layout not in get_args(Format):
        raise InputError(f"the format is npy, megatron or parquet, not {layout!r}.")
    if engine not in get_args(Engine):
        raise InputError(f"the engine is local or ray, not {engine!r}.")
    if address and engine != "ray":
        raise InputError("an address names a Ray cluster; pass --engine ray with it.")
    if not isinstance(shard_bytes, int) or shard_bytes < 1:
        raise InputError(f"the shard size is a whole number of bytes from 1, not {shard_bytes!r}.")
    if layout == "parquet":
        require("pyarrow", extra="tables", purpose="Writing Parquet")


def _wrapping(tokenizer: Tokenizer, add_special_tokens: bool, eos: bool | str) -> Wrapping:
    before, after = template_wrapping(tokenizer) if add_special_tokens else Wrapping()
    if eos is False:
        return Wrapping(before, after)
    token = tokenizer.spec.config.get("eos_token") if eos is True else eos
    end = None if token is None else tokenizer.token_to_id(token)
    if end is None:
        problem = "names no end token" if token is None else f"has no token {token!r}"
        example = ", ".join(list(tokenizer.special_tokens)[:5]) or "none"
        raise InputError(
            f"the tokenizer {problem}; name one with --eos-token (special tokens: {example})."
        )
    # A template such as T5's ends the document already.
    return Wrapping(before, after if after[-1:] == (end,) else (*after, end))


def _rereadable(files: list[InputFile]) -> list[InputFile]:
    if not files:
        raise InputError("there are no inputs; name a file, a folder or a glob.")
    for file in files:
        if file.size is None:
            raise InputError(
                f"{file.name} can be read only once, so packing could not resume; save it first."
            )
    return files


def _recipe(
    tokenizer: Tokenizer, layout: Format, settings: Settings, files: Sequence[InputFile]
) -> Recipe:
    return Recipe(
        isotok_pack=manifest.VERSION,
        format=layout,
        dtype=id_type(layout, tokenizer.vocab_size),
        tokenizer={
            "hash": tokenizer_hash(tokenizer.spec),
            "vocab_size": tokenizer.vocab_size,
            "source": tokenizer.spec.origin.source,
        },
        settings=settings,
        inputs=[{"name": file.name, "format": file.format, "bytes": file.size} for file in files],
        modified=[file.modified for file in files],
    )


def _in_order(units: Sequence[Unit], made: Iterable[Shard], skip_bad: bool) -> Iterator[Shard]:
    """Number the skipped lines from their file's start, and stop at the first if asked to."""
    lines_before = 0
    for unit, shard in zip(units, made, strict=True):
        if unit.parts[0].start == 0:
            lines_before = 0
        for record in shard["skipped"]:
            if record["line"]:
                record["line"] += lines_before - shard["lines_before"]
            if not skip_bad:
                kinds = {part.file.name: part.file.format for part in unit.parts}
                raise bad_record_error(record, kinds[record["file"]] == "parquet")
        shard["lines_before"] = lines_before
        lines_before += shard["lines"]
        yield shard


def _manifest(recipe: Recipe, shards: list[Shard]) -> Manifest:
    documents = sum(shard["documents"] for shard in shards)
    if not documents:
        reasons = (record["reason"] for shard in shards for record in shard["skipped"])
        cause = next((f"every record is bad (the first: {reason})" for reason in reasons), None)
        raise InputError(f"there is nothing to pack: {cause or 'the inputs hold no records'}.")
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
