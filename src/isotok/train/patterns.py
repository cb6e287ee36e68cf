"""The split patterns of trained tokenizers, and the repair of patterns that cut at marks."""

import re
from collections.abc import Iterable
from dataclasses import replace

from isotok.compile.pre_tokenizers import BYTE_LEVEL_PATTERN
from isotok.spec import ByteLevel, Metaspace, Pattern, PreTokenizerStep, Spec, Split

_MARKS = r"\p{M}\x{200C}\x{200D}"
_DIGITS = r"\p{N}{1,3}"
# The usual \s+(?!\S) splits the same, but hides that the start of a line is a safe place to cut.
_SPACES = r"\s*[\r\n]+|[^\S\r\n]+(?!\S)|\s+"
# A run of letters, or the end of one that was widened before. Escapes and brackets are matched
# whole, so that nothing inside them is taken for one.
_LETTER_RUN = re.compile(
    r"(?P<run>\\p\{L\}\+)|(?P<widened>\*\|\\p\{L\}\)\+)|\\.|\[(?:\\.|[^\]\\])*\]", re.DOTALL
)


def by_word(*, private_use: bool = False) -> tuple[PreTokenizerStep, ...]:
    """One word a piece, with the space or sign before it."""
    letters = r"\p{L}\p{Co}" if private_use else r"\p{L}"
    word = rf"[^\r\n{letters}\p{{N}}]?[{letters}][{letters}{_MARKS}]*"
    return _pre_tokenizers(rf"{word}|{_DIGITS}| ?[^\s{letters}\p{{N}}]+[\r\n]*|{_SPACES}")


def by_phrase() -> tuple[PreTokenizerStep, ...]:
    """For superwords: joins the pieces of `by_word` up to a digit, line end or run of spaces.

    "one of the 3" is "one", " of", " the", " ", "3" by word, and "one of the ", "3" by phrase. So
    merges that go on from the words' tokens can make " of the".
    """
    return _pre_tokenizers(rf"(?: ?[^\s\p{{N}}]+)+(?: (?=\p{{N}})|[\r\n]*)|{_DIGITS}|{_SPACES}")


def _pre_tokenizers(source: str) -> tuple[PreTokenizerStep, ...]:
    return Split(Pattern(source, "oniguruma")), ByteLevel()


def word_bounds() -> Split:
    """For a model without a pre-tokenizer: keeps its new tokens to one word, or to signs."""
    word = rf"▁?\p{{L}}[\p{{L}}{_MARKS}]*"
    return Split(Pattern(rf"{word}|\p{{N}}|▁?[^▁\s\p{{L}}\p{{N}}]+|[▁\s]", "oniguruma"))


def keeping_marks(spec: Spec, scripts: Iterable[str]) -> Spec:
    """`spec` with marks and joiners kept in their word, where they follow a letter of `scripts`.

    Text in which no such letter is followed by one is split just as before.
    """
    properties = "".join(rf"\p{{{script}}}" for script in scripts)
    letter = rf"[{properties}&&\p{{L}}][{_MARKS}]*"
    return replace(
        spec,
        pre_tokenizers=tuple(new for old in spec.pre_tokenizers for new in _widened(old, letter)),
    )


def _widened(step: PreTokenizerStep, letter: str) -> list[PreTokenizerStep]:
    match step:
        case Split(Pattern(source, dialect)) if dialect != "literal":
            wider = {"run": rf"(?:{letter}|\p{{L}})+", "widened": rf"*|{letter}|\p{{L}})+"}
            source = _LETTER_RUN.sub(lambda run: wider.get(run.lastgroup or "", run[0]), source)
            return [replace(step, pattern=Pattern(source, dialect))]
        case ByteLevel(add_prefix_space, use_regex=True):
            # After the split, ByteLevel would put its space before every piece.
            prefix = [Metaspace(" ", "always", split=False)] if add_prefix_space else []
            return [*prefix, *_widened(Split(BYTE_LEVEL_PATTERN), letter), ByteLevel()]
    return [step]
