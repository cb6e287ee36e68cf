"""How well a tokenizer's cuts inside words agree with a gold segmentation."""

import csv
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path

from isotok.errors import FormatError, InputError, InputTypeError
from isotok.formats.files import brief, read_text
from isotok.tokenizer import Tokenizer

__all__ = ["Gold", "Score", "read_gold", "score"]

_LAYOUT = "each line must hold a word, a tab, and the word's segments with spaces between them"


@dataclass(frozen=True)
class Gold:
    """Each word as its segments, and the lines left out because theirs do not spell the word."""

    words: list[list[str]]
    skipped_lines: list[int]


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
    if not isinstance(gold, Gold):
        path, gold = gold, read_gold(gold)
        if skipped := gold.skipped_lines:
            warnings.warn(
                f"Lines of {path} whose segments do not spell the word are left out: "
                f"{len(skipped):,}, from line {skipped[0]:,} on. read_gold lists them.",
                stacklevel=2,
            )
    is_space = cache(lambda token_id: not tokenizer.token_bytes(token_id).strip())
    tokens = found = wanted = correct = 0
    for segments in gold.words:
        ids, spans = tokenizer.encode_with_offsets(" " + "".join(segments))
        cuts = _cuts(ids, spans, is_space)
        boundaries = set(accumulate(map(len, segments[:-1]), initial=1)) - {1}
        tokens += len(ids)
        found += len(cuts)
        wanted += len(boundaries)
        correct += len(boundaries.intersection(cuts))
    return Score(len(gold.words), tokens, found, wanted, correct)


def _cuts(
    ids: Sequence[int], spans: Sequence[tuple[int, int]], is_space: Callable[[int], bool]
) -> list[int | None]:
    """Where neighbouring tokens of a word meet; None inside a character or a SARF morpheme."""
    in_word = [span for token_id, span in zip(ids, spans, strict=True) if not is_space(token_id)]
    return [start if end <= start else None for (_, end), (start, _) in pairwise(in_word)]


def read_gold(path: str | os.PathLike[str]) -> Gold:
    """Reads lines of a word, a tab and its segments, with spaces between the segments."""
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"The gold file must be a path, not {type(path).__name__}.")
    try:
        text = read_text(Path(path))
    except FormatError as error:
        raise InputError(str(error)) from error
    lines = list(_lines(text))
    # Lines above the table are its title.
    first_row = next((number for number, line in lines if "\t" in line), 0)
    words, skipped = [], []
    for number, line in lines:
        if "\t" not in line and number > first_row:
            raise InputError(f"Line {number:,} of {path}, {brief(line)}, has no tab; {_LAYOUT}.")
        if segments := next(filter(None, map(_segments, _readings(line))), None):
            words.append(segments)
        else:
            skipped.append(number)
    if not words and not skipped:
        raise InputError(f"{path} holds no words; {_LAYOUT}.")
    # With another separator, only the words that have no boundary would be left.
    if skipped and not any(len(segments) > 1 for segments in words):
        raise InputError(
            f"The segments on line {skipped[-1]:,} of {path} do not spell its word, and no word "
            f"has several that do; {_LAYOUT}."
        )
    return Gold(words, skipped)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip())


def _readings(line: str) -> Iterator[list[str]]:
    """A quotation mark is a spreadsheet's quoting where that makes sense, and else is text."""
    with suppress(csv.Error):
        yield next(csv.reader([line], csv.excel_tab, strict=True, skipinitialspace=True))
    yield line.split("\t")


def _segments(cells: Iterable[str]) -> list[str] | None:
    """The segments, which may have a cell each, if they spell the word. Later cells are notes."""
    filled = [cell for cell in map(str.strip, cells) if cell]
    segments: list[str] = []
    for cell in filled[1:]:
        segments += cell.split()
        if "".join(segments) == filled[0]:
            return segments
    return None
