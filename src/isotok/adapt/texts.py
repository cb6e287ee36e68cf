"""The texts of a run: what is learnt, what must stay as it is, and what is held out to score."""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from isotok.adapt.result import CORPUS
from isotok.corpus import Texts
from isotok.corpus.passes import Reading, TextFile, named
from isotok.errors import InputError
from isotok.io.progress import Progress, silent
from isotok.parallel.reading import read_corpus

# A line, or as much of it as ends at a space within 1,000 characters. Short passages would flatter
# the result, since a base gains more from a long context than newly trained rows do.
_PASSAGE = re.compile(r"\S(?:.{0,998}\S)?(?!\S)|\S{1,1000}")
_HELD_OUT_BYTES = 12_000
_HELD_OUT_SHARE = 0.1
# The most that rows are trained on. The vocabulary is learnt from all of the text.
_SAMPLE_CHARS = 16_000_000
# Of the text to keep, for training and for scoring each.
_KEPT_BYTES = 6_000
# Of each other language of the built-in sample. Some take three tokens a character.
_OTHER_SENTENCES, _OTHER_CHARS = 2, 30


class Survey(NamedTuple):
    """Distinct passages in an order that is as good as random, and the size of all the text."""

    passages: list[str]
    size: int
    characters: int


def _blocks(file: TextFile, reading: Reading) -> Iterator[str]:
    return (text for text, _ in reading.blocks(file, lambda text, line_start: line_start))


def _hash(passage: str) -> int:
    return xxh3_64_intdigest(passage.encode())


def _survey(files: Sequence[TextFile], stage: str, progress: Progress) -> Survey:
    reading, size, characters = Reading(files, stage, progress), 0, 0
    passages: list[str] = []
    for file in files:
        for block in _blocks(file, reading):
            size, characters = size + len(block.encode()), characters + len(block)
            passages = heapq.nsmallest(1000, {*passages, *_PASSAGE.findall(block)}, key=_hash)
    return Survey(passages, size, characters)


def _fitting(passages: Iterable[str], room: float) -> list[str]:
    taken = []
    for passage in passages:
        if (size := len(passage.encode())) <= room:
            taken.append(passage)
            room -= size
    return taken


class _Without:
    """The blocks of a file, less every copy of some passages. It can be read again."""

    def __init__(self, file: TextFile, passages: Iterable[str]) -> None:
        self._file, self._passages = file, frozenset(passages)

    def __iter__(self) -> Iterator[str]:
        for block in _blocks(self._file, Reading([self._file], "", silent)):
            yield _PASSAGE.sub(lambda found: "" if found[0] in self._passages else found[0], block)


class RunTexts:
    def __init__(
        self, corpus: Sequence[TextFile], keep: Sequence[TextFile], progress: Progress
    ) -> None:
        survey = _survey(corpus, "Reading the corpus", progress)
        room = min(_HELD_OUT_BYTES, _HELD_OUT_SHARE * survey.size)
        # Where one passage is repeated throughout, holding it out would leave nothing.
        held_out = _fitting(survey.passages[: len(survey.passages) // 2], room)
        if not held_out:
            raise InputError(
                f"{named(corpus)}: there is too "
                "little distinct text to learn from some of it and score on the rest; give a "
                "larger corpus, best of several megabytes."
            )
        self._stride = -(-survey.characters // _SAMPLE_CHARS)
        self.learnt = [Texts(_Without(file, held_out), name=file.source.name) for file in corpus]
        samples = {tag: list(lines) for tag, lines in sorted(read_corpus().texts.items())}
        english = samples.pop("en")
        # With --replace, these keep their tokens. The scored English must show what that costs.
        self.built_in = english[::2] + [line for lines in samples.values() for line in lines]
        own = _survey(keep, "Reading the text to keep", progress).passages if keep else []
        scored = {CORPUS: held_out, "English": english[1::2]}
        scored["Kept text"] = _fitting(own[1::2], _KEPT_BYTES)
        self.scored = {name: passages for name, passages in scored.items() if passages}
        # Passages after which the new tokens must not be likely.
        self.kept = english[::2] + _fitting(own[::2], _KEPT_BYTES)
        for number, lines in enumerate(samples.values()):
            chosen = lines[number * _OTHER_SENTENCES :][:_OTHER_SENTENCES]
            self.kept += [line[:_OTHER_CHARS] for line in chosen]

    def sample(self) -> Iterator[str]:
        """Blocks from all over the text that is learnt."""
        blocks = (str(block) for texts in self.learnt for block in texts.documents)
        return islice(blocks, 0, None, self._stride)
