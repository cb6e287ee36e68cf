"""From a model or a tokenizer and a corpus to the same with fewer tokens."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as described
from pathlib import Path

import orjson

from isotok.checkpoint import Checkpoint, has_weights
from isotok.checkpoint.output import check_apart
from isotok.corpus import InputFormat, Inputs, find
from isotok.corpus.passes import TextFile, no_text, skipped_notes
from isotok.corpus.sources import StrPath
from isotok.errors import InputError
from isotok.formats import own_json
from isotok.formats.reading import read_located
from isotok.formats.writing import output_path, pruned_source
from isotok.io.progress import Progress, silent
from isotok.prune.needs import model_of, needed_ids
from isotok.prune.renumbering import renumbered
from isotok.prune.used_ids import UsedIds
from isotok.sources.folder import ID_MAP
from isotok.sources.locate import find_source
from isotok.spec import Origin, Spec
from isotok.threads import thread_count
from isotok.tokenizer import Tokenizer
from isotok.train.output import OutputFolder


@dataclass(frozen=True)
class Pruning:
    tokenizer: Tokenizer
    # From each id that was kept to its new one. The order of ids is the same in both.
    new_ids: Mapping[int, int] = described(repr=False)
    # Each is (before, after). A tokenizer alone has no parameters.
    tokens: tuple[int, int]
    parameters: tuple[int, int] | None
    # What the user should know about the result.
    notes: Sequence[str]


def prune(
    model: Tokenizer | StrPath,
    files: Inputs,
    *,
    out: StrPath | None = None,
    force: bool = False,
    revision: str | None = None,
    pattern: str | None = None,
    field: str | None = None,
    input_format: InputFormat | None = None,
    skip_bad: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> Pruning:
    """Drop the tokens that the corpus does not need, and save the rest to `out` if that is given.

    `model` is a model's folder or hub name, whose rows are cut to match, or a tokenizer alone.
    The corpus splits as before, and other text still encodes.
    """
    sources = find(files, field=field, input_format=input_format)
    if not sources:
        raise InputError("There is no corpus to prune to; give at least one file.")
    texts, threads = [TextFile(source, skip_bad) for source in sources], thread_count(threads)
    spec, checkpoint = _opened(model, revision, pattern)
    model_of(spec)
    model_output = checkpoint.output(out, force) if checkpoint and out is not None else None
    tokenizer_output = None
    if out is not None and not checkpoint:
        check_apart(output_path(out), filter(Path.exists, map(Path, spec.origin.files)))
        tokenizer_output = OutputFolder(out, force)

    old = model if isinstance(model, Tokenizer) else Tokenizer(spec)
    usage = UsedIds(old, threads, checkpoint.text_changes() if checkpoint else ())
    usage.add_files(texts, progress)
    if not usage.has_text:
        raise no_text(texts, "prune to")
    usage.add_chat_templates()
    kept = sorted(needed_ids(spec, usage.ids() | (checkpoint.needed_ids if checkpoint else set())))
    new_ids = {old_id: new_id for new_id, old_id in enumerate(kept)}
    pruned = renumbered(spec, new_ids)
    new = Tokenizer(replace(pruned, origin=Origin()))

    parameters, notes = None, skipped_notes(texts)
    if checkpoint:
        rows = [old_id for old_id in kept if old_id < checkpoint.rows]
        parameters = checkpoint.parameters(), checkpoint.parameters(len(rows))
        if model_output:
            extras = _extras(spec, new_ids)
            names = checkpoint.write(model_output, pruned, rows, extras=extras, progress=progress)
            if own_json.NAME in names and extras.keys() == {ID_MAP}:
                notes.append(
                    f"Only isotok loads the tokenizer, since no other format than {own_json.NAME} "
                    "holds it exactly; for transformers, put a tokenizer.json beside the source."
                )
    elif tokenizer_output:
        tokenizer_output.write(pruned, _extras(spec, new_ids))
    tokens = len(spec.tokens_by_id()), len(pruned.tokens_by_id())
    return Pruning(new, new_ids, tokens, parameters, notes)


def _opened(
    model: Tokenizer | StrPath, revision: str | None, pattern: str | None
) -> tuple[Spec, Checkpoint | None]:
    if isinstance(model, Tokenizer):
        if revision is not None or pattern is not None:
            raise InputError("A Tokenizer takes no revision or pattern; give them to isotok.load.")
        return model.spec, None
    found = find_source(model, revision, pattern)
    if found is None or not has_weights(found):
        return read_located(model, found, pattern, None), None
    checkpoint = Checkpoint(os.fspath(model), found, pattern)
    return checkpoint.spec, checkpoint


def _extras(spec: Spec, new_ids: Mapping[int, int]) -> dict[str, bytes]:
    options = orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE
    return {ID_MAP: orjson.dumps(new_ids, option=options), **pruned_source(spec, new_ids)}
