"""How well a tokenizer's cuts inside words agree with gold morphemes.

un+break+able has two gold boundaries. The tokens " un", "bre", "akable" have two as well, of which
one is gold: a precision and a recall of 1/2. The counts are summed over all words before dividing.
"""

import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from isotok.arguments import check_type, strings
from isotok.corpus.tables import csv_rows, read_text
from isotok.errors import InputError, brief
from isotok.io.uris import checked_name
from isotok.model_inputs import Plan
from isotok.tokenizer import Tokenizer, core_of

__all__ = ["Gold", "Score", "read_gold", "score"]

_LAYOUT = (
    "each line must hold a word, a tab or comma, and its morphemes with spaces or + between them, "
    "or only the morphemes, as in un+break+able"
)
_SEPARATORS = "\t,;"
_BOUNDARIES = [re.compile(sign) for sign in (r"\s+", r"[\s+]+", r"[\s@|/·]+", r"[\s=-]+")]
_PLUS = re.compile(r"(?<=[^+\s]) *\+ *(?=[^+\s])")
_HEADINGS = {"word", "words", "segments", "segmentation", "segmented", "morphemes", "gold"}
_LINES_SAMPLED = 500
_WORDS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Gold:
    """Each word as its morphemes, and the lines left out because theirs do not spell the word."""

    words: list[list[str]]
    skipped_lines: list[int]

    def __post_init__(self) -> None:
        check_type("words", self.words, Sequence, "a list of words")
        for word in self.words:
            if type(word) is not list or set(map(type, word)) != {str}:
                strings("a word's morphemes", word, "a list of strings")


@dataclass(frozen=True)
class Score:
    """Counts over all words. A ratio with nothing to divide by is 0."""

    words: int
    tokens: int
    token_boundaries: int
    gold_boundaries: int
    correct_boundaries: int

    @property
    def precision(self) -> float:
        return self.correct_boundaries / (self.token_boundaries or 1)

    @property
    def recall(self) -> float:
        return self.correct_boundaries / (self.gold_boundaries or 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct_boundaries / (self.token_boundaries + self.gold_boundaries or 1)


def score(tokenizer: Tokenizer, gold: str | os.PathLike[str] | Gold) -> Score:
    """Encodes each word of a gold file after a space, and compares the cuts inside it."""
    check_type("tokenizer", tokenizer, Tokenizer, "what isotok.load returns")
    if not isinstance(gold, Gold):
        path, gold = gold, read_gold(gold)
        if skipped := gold.skipped_lines:
            warnings.warn(
                f"Lines of {path} whose morphemes do not spell the word are left out: "
                f"{len(skipped):,}, from line {skipped[0]:,} on. read_gold lists them.",
                stacklevel=2,
            )
    is_space = cache(lambda token_id: not tokenizer.token_bytes(token_id).strip())
    totals = np.zeros(4, np.int64)
    for start in range(0, len(gold.words), _WORDS_AT_ONCE):
        totals += _counts(tokenizer, gold.words[start : start + _WORDS_AT_ONCE], is_space)
    return Score(len(gold.words), *totals.tolist())


def _counts(
    tokenizer: Tokenizer, words: Sequence[Sequence[str]], is_space: Callable[[int], bool]
) -> tuple[int, int, int, int]:
    """The fields of a `Score` after its first."""
    texts = [" " + "".join(morphemes) for morphemes in words]
    rows = core_of(tokenizer).engine.lay_out(texts, None, Plan(False, False), None, True)
    ids = rows.flat("input_ids")
    in_word = ~np.fromiter(map(is_space, ids.tolist()), np.bool_, len(ids))
    numbers = np.repeat(np.arange(len(words)), rows.widths())[in_word]
    starts, ends = rows.flat("offset_mapping").reshape(-1, 2)[in_word].T
    meet = numbers[1:] == numbers[:-1]
    # Tokens that meet inside a character or a SARF morpheme overlap, and match no boundary.
    clean = meet & (ends[:-1] <= starts[1:])
    cuts = zip(numbers[1:][clean].tolist(), starts[1:][clean].tolist(), strict=True)
    boundaries = {
        (number, length + 1)
        for number, morphemes in enumerate(words)
        for length in accumulate(map(len, morphemes[:-1]))
        if length
    }
    return len(ids), int(meet.sum()), len(boundaries), len(boundaries.intersection(cuts))


def read_gold(path: str | os.PathLike[str]) -> Gold:
    """Reads lines of a word and its morphemes, as TSV or CSV, or lines like `un+break+able`."""
    path = checked_name("The gold file", path)
    numbered = enumerate(read_text(Path(path)).split("\n"), 1)
    lines = [(number, line) for number, line in numbered if line.strip().strip(_SEPARATORS)]
    sample = [line for _, line in lines[:: len(lines) // _LINES_SAMPLED + 1]]
    layouts = [
        _Layout(separator, column) for column, separator in product((0, 1, None), _SEPARATORS)
    ]
    layout = max(layouts, key=lambda layout: sum(len(layout.read(line)) > 1 for line in sample))
    # Lines above the table are its title.
    first_row = next((number for number, line in lines if layout.separator in line), 0)
    words: list[list[str]] = []
    skipped = []
    for number, line in lines:
        if layout.word_column is not None and layout.separator not in line and number > first_row:
            raise InputError(
                f"Line {number:,} of {path}, {brief(line)}, has no morphemes; {_LAYOUT}."
            )
        morphemes = layout.read(line)
        is_heading = (
            not words and layout.word_column is None and "".join(morphemes).lower() in _HEADINGS
        )
        if morphemes and not (is_heading and len(morphemes) == 1):
            words.append(morphemes)
        else:
            skipped.append(number)
    if not words and not skipped:
        raise InputError(f"{path} holds no words; {_LAYOUT}.")
    # With another separator, only the words that have no boundary would be left.
    if skipped and not any(len(morphemes) > 1 for morphemes in words):
        raise InputError(
            f"The morphemes on line {skipped[-1]:,} of {path} do not spell its word, and no word "
            f"has several that do; {_LAYOUT}."
        )
    return Gold(words, skipped)


class _Layout(NamedTuple):
    separator: str
    # None where the morphemes stand alone.
    word_column: int | None

    def read(self, line: str) -> list[str]:
        """The line's morphemes; none if they do not spell its word."""
        for cells in self._readings(line):
            filled = [cell for cell in map(str.strip, cells) if cell][self.word_column :]
            if self.word_column is not None:
                if morphemes := _spelling(filled):
                    return morphemes
            elif filled and len("".join(morphemes := _PLUS.split(filled[0])).split()) == 1:
                # With the wrong separator, the word would pass for a part of its first morpheme.
                return [] if re.search(f"[{_SEPARATORS}]", filled[0]) else morphemes
        return []

    def _readings(self, line: str) -> Iterator[list[str]]:
        """A quote is a spreadsheet's quoting where that makes sense, and else is text."""
        if '"' in line:
            yield next(csv_rows(iter([line]), self.separator, " *+"))[0]
        yield line.split(self.separator)


def _spelling(cells: Sequence[str]) -> list[str]:
    """The morphemes, which may have a cell each, that spell the first cell. The rest are notes."""
    for boundary in _BOUNDARIES:
        morphemes: list[str] = []
        for cell in cells[1:]:
            morphemes += filter(None, boundary.split(cell))
            if "".join(morphemes) == cells[0]:
                return morphemes
    return []
