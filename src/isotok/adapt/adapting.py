"""From a model and a corpus to a model that spends fewer tokens on that corpus.

Only training and scoring load the model, and they are imported when they are needed.
"""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

from isotok.adapt import vocabulary
from isotok.adapt.result import Adaptation, Measures, Score
from isotok.adapt.texts import RunTexts
from isotok.arguments import integer, switch, wrong_type
from isotok.checkpoint import open_checkpoint
from isotok.checkpoint.output import WORK_PREFIX
from isotok.corpus import InputFormat, Inputs
from isotok.corpus.passes import make_rereadable, side_files, skipped_notes, text_files
from isotok.corpus.sources import StrPath
from isotok.errors import InputError, brief
from isotok.formats.writing import output_path
from isotok.io.progress import Progress, silent
from isotok.sources.folder import NEW_TOKENS
from isotok.threads import thread_count
from isotok.tokenizer import Tokenizer, load
from isotok.train.new_tokens import listing

DEFAULT_MINUTES = 5
STATE_FILE = f"{WORK_PREFIX}-adapt.safetensors"


def adapt(
    model: StrPath,
    files: Inputs,
    add: int,
    out: StrPath,
    *,
    minutes: float | None = None,
    tokens: int | None = None,
    replace: bool = False,
    keep: Inputs = (),
    scripts: Iterable[str] = (),
    force: bool = False,
    revision: str | None = None,
    field: str | None = None,
    input_format: InputFormat | None = None,
    skip_bad: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> Adaptation:
    """Give `model` `add` tokens for the text of `files`, train their rows, and write it to `out`.

    Training ends after `minutes` or `tokens`, whichever comes first, and with neither after five
    minutes. If either is 0, the rows are only initialised. The same call resumes a run that was
    stopped. `keep` is text that the model should stay as good at. With `replace`, the new tokens
    take the ids of tokens that neither it nor `files` need.
    """
    add, replace, force = integer("add", add, 1), switch("replace", replace), switch("force", force)
    limits, cores = _limits(minutes, tokens), thread_count(threads)
    corpus = text_files(files, field, input_format, skip_bad)
    kept = side_files(keep, field, input_format, skip_bad)
    make_rereadable([*corpus, *kept], "adapt")
    checkpoint = open_checkpoint(model, revision)
    state_file = output_path(out) / STATE_FILE
    # A run that left its state was allowed to write here, and may have begun to.
    folder = checkpoint.output(out, force or (all(limits) and state_file.exists()))
    texts, base = RunTexts(corpus, kept, progress), Tokenizer(checkpoint.spec)
    extension = vocabulary.extended(base, texts.learnt, add, scripts, cores, progress)
    if not extension.replaces:
        raise InputError(
            f"The corpus gives {checkpoint.name} no new token, so there is nothing to adapt; give "
            "more text, or text that its tokenizer splits into many tokens."
        )
    grown = vocabulary.appended(extension, checkpoint)
    if replace:
        used = [*corpus, *kept]
        grown = vocabulary.in_spare_ids(grown, checkpoint, used, texts.built_in, cores, progress)
    notes = [*extension.notes, *skipped_notes([*corpus, *kept])]

    def write(rows: Mapping[str, object]) -> None:
        extras = {NEW_TOKENS: listing({}, grown.replaces)}
        spec, sources = grown.tokenizer.spec, grown.sources()
        checkpoint.write(folder, spec, sources, rows, extras=extras, progress=progress)

    if all(limits):
        from isotok.adapt.loading import using_torch
        from isotok.adapt.scoring import measure
        from isotok.adapt.training import Budget, train_rows

        with using_torch(checkpoint.name, threads and min(cores, thread_count(None))):
            budget = Budget(*limits)
            trained = train_rows(checkpoint, grown, texts, budget, state_file, force, progress)
            write(trained.rows)
            # From the files, so that what is scored is what the user will load.
            saved = load(folder.path)
            before = measure(checkpoint.path, base, texts.scored, "Scoring the base", progress)
            after = measure(folder.path, saved, texts.scored, "Scoring the result", progress)
        state_file.unlink()
        spent = trained.tokens, trained.seconds
    else:
        write(grown.first_rows(checkpoint))
        saved, spent = load(folder.path), (0, 0.0)
        before, after = _counted(base, texts.scored), _counted(saved, texts.scored)
    scores = [
        Score(name, len("".join(passages).encode()), before[name], after[name])
        for name, passages in texts.scored.items()
    ]
    return Adaptation(folder.path, saved, grown.replaces, *spent, scores, notes)


def _limits(minutes: float | None, tokens: int | None) -> tuple[float, float]:
    """In seconds and in tokens."""
    most = math.inf if tokens is None else integer("tokens", tokens, least=0)
    given: object = minutes
    if minutes is None:
        return (60 * DEFAULT_MINUTES if tokens is None else math.inf), most
    if isinstance(given, bool) or not isinstance(given, Real):
        raise wrong_type("minutes", "a number", minutes)
    if not 0 <= minutes <= sys.float_info.max:
        raise InputError(f"minutes must be a finite number, 0 or more, not {brief(minutes)}.")
    return 60.0 * minutes, most


def _counted(tokenizer: Tokenizer, texts: Mapping[str, Sequence[str]]) -> dict[str, Measures]:
    return {name: Measures(sum(map(tokenizer.count, text))) for name, text in texts.items()}
