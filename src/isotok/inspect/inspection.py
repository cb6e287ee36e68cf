"""An inspection, and its result."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any

from isotok.arguments import check_type, integer
from isotok.corpus import InputFormat, Inputs, find
from isotok.corpus.kinds import stem
from isotok.corpus.passes import Reading, TextFile
from isotok.errors import InputError
from isotok.inspect.comparison import Change, Comparison, compare, readable
from isotok.inspect.reach import Reason, unreachable
from isotok.inspect.tokens import Makeup, makeup, token_texts
from isotok.inspect.usage import RENYI_ORDER, Tally, Usage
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
        if (token_id := integer("token_id", token_id)) not in self.texts:
            raise InputError(f"id {token_id} is not a token of {self.name}; give one of its ids.")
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
    sources = []
    if corpus is not None:
        sources = find(corpus, field=field, input_format=input_format, languages=True)
    new = _loaded("tokenizer", tokenizer)
    old = None if against is None else _loaded("against", against)
    texts = token_texts(new)
    files = [TextFile(source, skip_bad) for source in sources]
    reading = Reading(files, "Encoding the corpus", progress)
    total, parts, changes = Tally(new, len(texts)), [], []
    for name, group in _groups(files).items():
        tally, change = Tally(new, len(texts)), Change(name)
        blocks = chain.from_iterable(reading.blocks(file, _between_words) for file in group)
        for passage, _ in blocks:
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
        skipped_records=sum(file.skipped for file in files),
        comparison=comparison,
        texts=texts,
    )


def _groups(files: Sequence[TextFile]) -> dict[str, list[TextFile]]:
    """By language. That en/train.txt and hi/train.txt have one name does not make them one."""
    by_language = defaultdict(list)
    for file in files:
        by_language[file.source.language].append(file)
    groups: dict[str, list[TextFile]] = {}
    for language, group in by_language.items():
        are_namesakes = group[1:] and all(stem(file.source.name) == language for file in group)
        for file in group:
            groups.setdefault(file.source.name if are_namesakes else language, []).append(file)
    return groups


def _between_words(text: str, start: int) -> int | None:
    return start if text[start - 1] == "\n" else max(text.rfind(" ", start // 2, start), 0) or None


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
