"""What `adapt` did, and how the model compares with its base."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from isotok.tokenizer import Tokenizer

CORPUS = "Corpus"
# Any new row takes a little probability from every other, so text that is only to stay as it was
# may rise by this share.
_UNHARMED = 0.005


class Measures(NamedTuple):
    """One model on one text. Only `tokens` is known if the model was not loaded."""

    tokens: int
    bits_per_byte: float | None = None
    characters_per_second: float | None = None


class Score(NamedTuple):
    """`text` is "Corpus", "English" or "Kept text". None of it was trained on."""

    text: str
    size: int
    before: Measures
    after: Measures

    @property
    def change(self) -> float | None:
        """In bits per byte, as a share. Below 0 is better."""
        before, after = self.before.bits_per_byte, self.after.bits_per_byte
        return None if not before or after is None else after / before - 1

    @property
    def is_worse(self) -> bool:
        allowed = 0 if self.text == CORPUS else _UNHARMED
        # Written so that a score of NaN is worse too.
        return self.change is not None and not self.change <= allowed


@dataclass(frozen=True)
class Adaptation:
    path: Path
    tokenizer: Tokenizer
    # For each id that has a new row, the base's ids that spell it.
    replaces: Mapping[int, Sequence[int]] = field(repr=False)
    # With those of the runs that this one resumed.
    trained_tokens: int
    trained_seconds: float
    scores: Sequence[Score]
    # What the user should know about the result.
    notes: Sequence[str]

    @property
    def is_worse(self) -> bool:
        return any(score.is_worse for score in self.scores)
