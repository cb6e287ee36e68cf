"""Recounting with the reference libraries, from every file that they can read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from isotok import formats
from isotok.cost.counting import Counter
from isotok.cost.report import CrossCheck, Skipped
from isotok.cost.sentences import Integers, Sentences
from isotok.errors import IsotokError
from isotok.formats.ranks.known import ENCODINGS
from isotok.sources.folder import LocalFolder
from isotok.sources.locate import USUAL_NAMES, locate
from isotok.spec import Origin
from isotok.verify.references import Reference, open_reference

_LIBRARIES = ("tokenizers", "sentencepiece", "tiktoken", "mistral_common")
# A reference library notices Ctrl-C only between calls.
_SENTENCES_AT_ONCE = 1000
# Files that publishers ship beside one another, each for another library.
_META_RANKS = "original/tokenizer.model"
_COMPANIONS = {"tokenizer.json", "tekken.json", _META_RANKS}
_COMPANIONS |= {name for name in USUAL_NAMES if name.endswith(".model")}


@dataclass(frozen=True)
class Recounter:
    counter: Counter
    reference: Reference
    file: str

    def compare(self, sentences: Sentences, ours: Integers) -> tuple[int, int]:
        """How many sentences were compared, and in how many the counts differ."""
        texts, starts = sentences.texts, range(0, len(sentences.texts), _SENTENCES_AT_ONCE)
        batches = (self.reference.encode_batch(texts[n : n + _SENTENCES_AT_ONCE]) for n in starts)
        theirs = np.array([len(ids) for batch in batches for ids in batch])
        # A reference reads a control token that a sentence spells out, where we count it as text.
        plain = ours == self.counter.tokenizer.count_batch(texts, parse_special=True)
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
    origin = spec.origin
    is_encoding = origin.source in ENCODINGS and origin.format == "tiktoken"

    def attempt(file: str, path: Path | None = None) -> Recounter | Skipped:
        try:
            return Recounter(counter, open_reference(formats.read(path) if path else spec), file)
        except IsotokError as error:
            return Skipped("cross-check", counter.info.name, str(error))

    if is_encoding or not origin.files:
        return [attempt(origin.source)]
    found = [attempt(Path(origin.files[0]).name)]
    if not any(map(find_spec, _LIBRARIES)):
        # Nothing could read the other files, so they are not downloaded.
        return found
    try:
        for name, path in _companions(origin):
            found.append(attempt(name, path))
    except IsotokError as error:
        found.append(Skipped("cross-check", counter.info.name, str(error)))
    return found


def _companions(origin: Origin) -> Iterator[tuple[str, Path]]:
    own = locate(origin.source, origin.revision)
    # A file under an unusual name may only happen to lie in this folder.
    if not own.whole_folder and own.name not in USUAL_NAMES:
        return
    names = own.folder.names()
    if isinstance(own.folder, LocalFolder):
        # Only a hub repo lists the files of its subfolders.
        names.append(_META_RANKS)
    for name in names:
        is_companion = name in _COMPANIONS or (name.endswith(".tiktoken") and "/" not in name)
        if is_companion and name != own.name and (path := own.folder.find(name)):
            yield name, path
