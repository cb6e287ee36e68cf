"""An inspection, and its result."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from isotok.arguments import check_type, switch
from isotok.corpus import BadRecord, InputFormat, Inputs, Source, find, running_text
from isotok.errors import InputError
from isotok.inspect.comparison import Change, Comparison, compare, readable
from isotok.inspect.reach import Reason, unreachable
from isotok.inspect.tokens import Makeup, makeup, token_texts
from isotok.inspect.usage import PASSAGE_CHARS, RENYI_ORDER, Tally, Usage, passages
from isotok.io.progress import Progress, silent
from isotok.parallel.languages import display_names
from isotok.parallel.reading import read_corpus
from isotok.tokenizer import Tokenizer, load

TokenizerSource = str | os.PathLike[str] | Tokenizer


@dataclass(frozen=True, repr=False)
class Inspection:
    name: str
    model: str
    makeup: Makeup
    unreachable: dict[int, Reason]
    # The whole corpus, and each of its languages or files.
    usage: Usage | None
    parts: list[Usage]
    skipped_records: int
    comparison: Comparison | None
    texts: dict[int, bytes] = field(repr=False)

    def text(self, token_id: int) -> str:
        """What a token stands for, with `\\xNN` for each byte of a partial character."""
        return readable(self.texts[token_id])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "format": "isotok-inspection",
            "format_version": 1,
            "tokenizer": self.name,
            "model": self.model,
            **vars(self.makeup),
            "by_length": {str(length): n for length, n in self.makeup.by_length.items()},
            "unreachable": [
                {"id": n, "text": self.text(n), "reason": why}
                for n, why in self.unreachable.items()
            ],
            "renyi_order": RENYI_ORDER,
            "usage": self.usage and asdict(self.usage),
            "parts": list(map(asdict, self.parts)),
            "skipped_records": self.skipped_records,
            "comparison": self.comparison and _as_dict(self.comparison),
        }


def _as_dict(found: Comparison) -> dict[str, Any]:
    return vars(found) | {
        "added": [{"id": n, "text": text} for n, text in found.added.items()],
        "removed": [{"id": n, "text": text} for n, text in found.removed.items()],
        "renumbered": [{"before": old, "after": new} for old, new in found.renumbered.items()],
        "changes": list(map(asdict, found.changes)),
    }


def inspect(
    tokenizer: TokenizerSource,
    corpus: Inputs | None = None,
    *,
    against: TokenizerSource | None = None,
    field: str | None = None,
    input_format: InputFormat | None = None,
    skip_bad: bool = False,
    progress: Progress = silent,
) -> Inspection:
    """Describe a vocabulary, its use on `corpus`, and what changed since the tokenizer `against`.

    The arguments are the options of `isotok inspect`. An input of `corpus` may be LANG=PATH.
    """
    check_type("progress", progress, Callable, "a function")  # type: ignore[arg-type]
    skip_bad = switch("skip_bad", skip_bad)
    sources = []
    if corpus is not None:
        sources = find(corpus, field=field, input_format=input_format, languages=True)
    new = _loaded("tokenizer", tokenizer)
    old = None if against is None else _loaded("against", against)
    texts = token_texts(new)
    reader = _Reader(sources, skip_bad, progress)
    total, parts, changes = Tally(new, len(texts)), [], []
    for name, group in reader.groups.items():
        tally, change = Tally(new, len(texts)), Change(name)
        for passage in reader.passages(group):
            tally.add(passage)
            if old:
                change.add([line for line in passage.split("\n") if line], old, new)
        total.merge(tally)
        parts.append(tally.usage(name))
        changes.append(change)
    if sources and not any(part.words for part in parts):
        raise InputError("The corpus holds no text; give files that do, or leave it out.")
    comparison = None
    if old:
        changes = changes or _built_in_changes(old, new)
        comparison = compare(_name(old), token_texts(old), texts, changes)
    progress("Reading the vocabulary", 0, 0)
    return Inspection(
        name=_name(new),
        model=type(new.spec.model).__name__.replace("Bpe", "BPE"),
        makeup=makeup(new.spec, texts),
        unreachable=unreachable(new.spec),
        usage=total.usage("All") if parts[1:] else next(iter(parts), None),
        parts=parts,
        skipped_records=reader.skipped,
        comparison=comparison,
        texts=texts,
    )


class _Reader:
    def __init__(self, sources: Sequence[Source], skip_bad: bool, progress: Progress) -> None:
        self.groups: dict[str, list[Source]] = {}
        for source in sources:
            self.groups.setdefault(source.language or source.name, []).append(source)
        self.skipped = self._done = 0
        self._skip, self._progress = self._count if skip_bad else None, progress
        sizes = [source.size for source in sources]
        self._total = 0 if None in sizes else sum(filter(None, sizes))

    def passages(self, sources: Sequence[Source]) -> Iterator[str]:
        for source in sources:
            yield from passages(self._blocks(source))
            self._done += source.size or 0

    def _blocks(self, source: Source) -> Iterator[str]:
        for block, position in running_text(source, PASSAGE_CHARS, self._skip):
            self._progress("Encoding the corpus", self._done + position, self._total)
            yield block

    def _count(self, _: BadRecord) -> None:
        self.skipped += 1


def _built_in_changes(old: Tokenizer, new: Tokenizer) -> list[Change]:
    texts = read_corpus().texts
    changes = {lang: Change(name) for lang, name in display_names(texts).items()}
    for lang, change in changes.items():
        change.add(texts[lang], old, new)
    return list(changes.values())


def _loaded(argument: str, source: TokenizerSource) -> Tokenizer:
    check_type(argument, source, str | os.PathLike | Tokenizer, "a name, a path or a Tokenizer")
    return source if isinstance(source, Tokenizer) else load(source)


def _name(tokenizer: Tokenizer) -> str:
    return tokenizer.spec.origin.source or "tokenizer"
