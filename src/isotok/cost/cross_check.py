"""Recounting with the reference libraries, from every file that they can read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isotok import formats
from isotok.cost.counting import Counter
from isotok.cost.report import CrossCheck, Skipped
from isotok.cost.sentences import Integers, Sentences
from isotok.errors import IsotokError
from isotok.formats.known_ranks import ENCODINGS
from isotok.formats.locate import USUAL_NAMES, locate
from isotok.spec import Origin
from isotok.verify.references import Reference, open_reference

# Files that publishers ship beside one another, each for another library.
_COMPANIONS = (
    *(name for name in USUAL_NAMES if name.endswith(".model")),
    "tokenizer.json",
    "tekken.json",
    "original/tokenizer.model",
)


@dataclass(frozen=True)
class Recounter:
    counter: Counter
    reference: Reference
    file: str

    def compare(self, sentences: Sentences, ours: Integers) -> tuple[int, int]:
        """How many sentences were compared, and in how many the counts differ."""
        theirs = np.array([len(ids) for ids in self.reference.encode_batch(sentences.texts)])
        # A reference reads a control token that a sentence spells out, where we count it as text.
        plain = ours == self.counter.tokenizer.count_batch(sentences.texts, parse_special=True)
        return int(plain.sum()), int((plain & (ours != theirs)).sum())

    def record(self, dataset: str, by_lang: Mapping[str, tuple[int, int]]) -> CrossCheck:
        return CrossCheck(
            tokenizer=self.counter.info.name,
            dataset=dataset,
            implementation=self.reference.name,
            file=self.file,
            sentences=sum(compared for compared, _ in by_lang.values()),
            mismatches=sum(wrong for _, wrong in by_lang.values()),
            mismatches_by_lang={lang: wrong for lang, (_, wrong) in by_lang.items() if wrong},
        )


def open_recounters(counter: Counter) -> list[Recounter | Skipped]:
    spec = counter.tokenizer.spec
    found: list[Recounter | Skipped] = []
    try:
        reference = open_reference(spec)
        is_encoding = spec.origin.source in ENCODINGS and spec.reference == "tiktoken"
        file = spec.origin.source if is_encoding else Path(spec.origin.files[0]).name
        found.append(Recounter(counter, reference, file))
    except IsotokError as error:
        found.append(Skipped("cross-check", counter.info.name, str(error)))
    try:
        for name, path in _companions(spec.origin):
            found.append(Recounter(counter, open_reference(formats.read(path)), name))
    except IsotokError as error:
        found.append(Skipped("cross-check", counter.info.name, str(error)))
    return list({getattr(item, "reason", id(item)): item for item in found}.values())


def _companions(origin: Origin) -> Iterator[tuple[str, Path]]:
    if not origin.files or (origin.source in ENCODINGS and origin.revision is None):
        return
    own = locate(origin.source, origin.revision)
    # A file under an unusual name may only happen to lie in this folder.
    if own.whole_folder or own.name in USUAL_NAMES:
        ranks = [name for name in own.folder.names() if name.endswith(".tiktoken")]
        for name in (*_COMPANIONS, *ranks):
            if name != own.name and (path := own.folder.find(name)):
                yield name, path
