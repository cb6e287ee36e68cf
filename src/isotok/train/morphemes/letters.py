"""Letters and marks, from the same frozen tables as the split pattern."""

import re
from functools import cache

from isotok.train.scripts import letters_and_marks
from isotok.unicode.charset import regex_class, union

_OPTIONAL = re.compile("[\u0640\u064b-\u0652\u0670]")


@cache
def word_pattern() -> re.Pattern[str]:
    letters, marks = letters_and_marks()
    return re.compile(f"{regex_class(letters)}{regex_class(union(letters, marks))}*")


def is_word(text: str) -> bool:
    """Whether `text` could be part of a word. It may start with a mark, as Hindi's endings do."""
    return word_pattern().fullmatch(f"a{text}") is not None


def unvowelled(word: str) -> str:
    """Without Arabic's vowel signs and tatweel, which the same word may or may not have."""
    return _OPTIONAL.sub("", word)
