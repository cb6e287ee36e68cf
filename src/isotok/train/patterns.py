"""The split patterns of trained tokenizers, and the repair of patterns that cut at marks."""

import re
from dataclasses import replace

from isotok.errors import UnsupportedError
from isotok.spec import ByteLevel, Metaspace, Pattern, Spec, Split, SplitStep
from isotok.splits import BYTE_LEVEL_PATTERN

_MARKS = r"\p{M}\x{200C}\x{200D}"
_OTHERS = r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
_LETTER_RUN = re.compile(r"(?<!\\)\\p\{L\}\+")


def word_splits(*, private_use: bool = False) -> tuple[SplitStep, ...]:
    """One word a piece, with the space or sign before it."""
    return _splits(rf"[^\r\n\p{{L}}\p{{N}}]?\p{{L}}[\p{{L}}{_MARKS}]*|{_OTHERS}", private_use)


def phrase_splits(*, private_use: bool = False) -> tuple[SplitStep, ...]:
    """Joins the pieces of `word_splits` as far as the next digit, line end or run of spaces."""
    return _splits(r"(?: ?[^\s\p{N}]+)+[\r\n]*|\p{N}{1,3}|\s*[\r\n]+|\s+(?!\S)|\s+", private_use)


def _splits(source: str, private_use: bool) -> tuple[SplitStep, ...]:
    if private_use:
        source = source.replace(r"?\p{L}", r"?[\p{L}]").replace(r"\p{L}", r"\p{L}\p{Co}")
    return Split(Pattern(source, "oniguruma")), ByteLevel()


def unsplit_words() -> Split:
    """For a model without a split step: keeps its new tokens to one word, or to signs."""
    word = rf"▁?\p{{L}}[\p{{L}}{_MARKS}]*"
    return Split(Pattern(rf"{word}|\p{{N}}|▁?[^▁\s\p{{L}}\p{{N}}]+|[▁\s]", "oniguruma"))


def keeping_marks(spec: Spec) -> Spec:
    """`spec` with marks and joiners that follow a letter kept in its word.

    Text in which no letter is followed by one is split just as before.
    """
    splits = tuple(new for step in spec.splits for new in _keeping_marks(step))
    if splits == spec.splits:
        raise UnsupportedError(
            f"{spec.origin.source} cuts words at marks, but not with a \\p{{L}}+ that isotok can "
            "widen; edit its pattern, or leave out --keep-marks."
        )
    return replace(spec, splits=splits)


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
