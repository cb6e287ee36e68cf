"""The split patterns of trained tokenizers, and the repair of patterns that cut at marks."""

import re
from dataclasses import replace

from isotok.spec import ByteLevel, Metaspace, Pattern, Spec, Split, SplitStep
from isotok.splits import BYTE_LEVEL_PATTERN

_MARKS = r"\p{M}\x{200C}\x{200D}"
_DIGITS = r"\p{N}{1,3}"
# The usual \s+(?!\S) splits the same, but hides that the start of a line is a safe place to cut.
_SPACES = r"\s*[\r\n]+|[^\S\r\n]+(?!\S)|\s+"
_LETTER_RUN = re.compile(r"(?<!\\)\\p\{L\}\+")


def word_splits(*, private_use: bool = False) -> tuple[SplitStep, ...]:
    """One word a piece, with the space or sign before it."""
    letters = r"\p{L}\p{Co}" if private_use else r"\p{L}"
    word = rf"[^\r\n{letters}\p{{N}}]?[{letters}][{letters}{_MARKS}]*"
    return _splits(rf"{word}|{_DIGITS}| ?[^\s{letters}\p{{N}}]+[\r\n]*|{_SPACES}")


def phrase_splits() -> tuple[SplitStep, ...]:
    """Joins the pieces of `word_splits` as far as the next digit, line end or run of spaces."""
    return _splits(rf"(?: ?[^\s\p{{N}}]+)+(?: (?=\p{{N}})|[\r\n]*)|{_DIGITS}|{_SPACES}")


def _splits(source: str) -> tuple[SplitStep, ...]:
    return Split(Pattern(source, "oniguruma")), ByteLevel()


def unsplit_words() -> Split:
    """For a model without a split step: keeps its new tokens to one word, or to signs."""
    word = rf"▁?\p{{L}}[\p{{L}}{_MARKS}]*"
    return Split(Pattern(rf"{word}|\p{{N}}|▁?[^▁\s\p{{L}}\p{{N}}]+|[▁\s]", "oniguruma"))


def keeping_marks(spec: Spec) -> Spec:
    """`spec` with marks and joiners that follow a letter kept in its word.

    Text in which no letter is followed by one is split just as before.
    """
    return replace(spec, splits=tuple(new for step in spec.splits for new in _keeping_marks(step)))


def _keeping_marks(step: SplitStep) -> list[SplitStep]:
    match step:
        case Split(Pattern(source, dialect)) if dialect != "literal":
            widened = _LETTER_RUN.sub(lambda _: rf"\p{{L}}[\p{{L}}{_MARKS}]*", source)
            return [replace(step, pattern=Pattern(widened, dialect))]
        case ByteLevel(add_prefix_space, use_regex=True):
            # After the split, ByteLevel would put its space before every piece.
            prefix = [Metaspace(" ", "always", split=False)] if add_prefix_space else []
            return [*prefix, *_keeping_marks(Split(BYTE_LEVEL_PATTERN)), ByteLevel()]
    return [step]
