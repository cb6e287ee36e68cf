"""The tokenizers of a run, and what each makes of one language's sentences."""

import hashlib
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isotok.cost.remedy import remedy_for
from isotok.cost.report import Shown, Skipped, TokenizerInfo
from isotok.cost.round_trip import Loss, RoundTrip
from isotok.cost.sentences import Integers, Sentences
from isotok.cost.workers import DOWNLOAD_WORKERS, side_by_side
from isotok.display import printable
from isotok.errors import IsotokError
from isotok.sources.locate import USUAL_NAMES
from isotok.threads import thread_count
from isotok.token_groups import token_groups
from isotok.tokenizer import Tokenizer, core_of, load

TokenizerSource = str | os.PathLike[str] | Tokenizer

_MOST_WORKERS = 8


@dataclass(frozen=True)
class Counts:
    by_sentence: Integers
    saved_by_nfc: int
    unknown: int
    fragments: int
    floor: int | None
    loss: Loss


class Counter:
    """A tokenizer under the name that the report gives it."""

    def __init__(self, name: str, label: str, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        skeleton = core_of(tokenizer).skeleton
        origin = skeleton.origin
        self.info = TokenizerInfo(
            name,
            label,
            origin.revision,
            _digest(origin.files),
            tokenizer.vocab_size,
            printable(origin.source),
            remedy_for(skeleton),
        )
        self._round_trip = RoundTrip(tokenizer)

    def count(self, sentences: Sentences, threads: int | None) -> Counts:
        batch = self.tokenizer.encode_batch(sentences.texts, threads=threads)
        unk_id = self.tokenizer.unk_id
        pieces = self.tokenizer.count_pieces(sentences.texts, threads=threads)
        by_sentence = np.diff(batch.starts).astype(np.int64)
        composed = self.tokenizer.count_batch([*sentences.composed.values()], threads=threads)
        loss, fragments = self._round_trip.of(sentences, batch)
        return Counts(
            by_sentence=by_sentence,
            saved_by_nfc=int(by_sentence[[*sentences.composed]].sum() - np.sum(composed)),
            unknown=0 if unk_id is None else int(np.count_nonzero(batch.ids == unk_id)),
            fragments=fragments,
            floor=None if pieces is None else int(pieces.sum()),
            loss=loss,
        )

    def show(self, text: str) -> list[Shown]:
        return [
            Shown(group.text, len(group.ids), self.tokenizer.unk_id in group.ids)
            for group in token_groups(self.tokenizer, self.tokenizer.encode(text))
        ]


def count_all(
    counters: Sequence[Counter], languages: Sequence[str], sentences_of: Callable[[str], Sentences]
) -> Generator[tuple[tuple[str, str], Counts], None, None]:
    """The counts by (language, tokenizer).

    Pairs run side by side, so that one's work in Python overlaps another's in the engine. They
    start while `sentences_of` prepares the later languages.
    """
    pairs = ((lang, sentences_of(lang), counter) for lang in languages for counter in counters)
    workers = min(thread_count(None), _MOST_WORKERS)
    threads = 1 if len(languages) * len(counters) >= workers else None

    def count(pair: tuple[str, Sentences, Counter]) -> tuple[tuple[str, str], Counts]:
        lang, sentences, counter = pair
        return (lang, counter.info.name), counter.count(sentences, threads)

    return side_by_side(count, pairs, workers)


def load_counters(sources: Mapping[str, TokenizerSource]) -> list[Counter | Skipped]:
    """All at once, so that the waits for downloads, and for hosts that do not answer, overlap."""
    labels = dict(zip(sources, short_labels(list(sources)), strict=True))

    def attempt(name: str) -> Counter | Skipped:
        source = sources[name]
        try:
            tokenizer = source if isinstance(source, Tokenizer) else load(source)
            return Counter(name, labels[name], tokenizer)
        except (IsotokError, OSError) as error:
            return Skipped("tokenizer", name, printable(str(error)))

    return list(side_by_side(attempt, sources, DOWNLOAD_WORKERS))


def short_labels(names: Sequence[str]) -> list[str]:
    """`gpt2` for `openai-community/gpt2` or `gpt2/tokenizer.json`, unless that is ambiguous."""
    short = [
        next((part for part in reversed(Path(name).parts) if part not in USUAL_NAMES), name)
        for name in names
    ]
    return [s if short.count(s) == 1 else name for s, name in zip(short, names, strict=True)]


def _digest(files: Sequence[str]) -> str | None:
    if not files or not all(Path(file).is_file() for file in files):
        return None
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()
