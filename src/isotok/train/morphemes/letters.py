"""Letters and marks, from the same frozen tables as the split pattern."""

import re
from functools import cache

from isotok.compile.pattern.named_sets import unicode_property
from isotok.unicode.charset import from_text, regex_class, union

_OPTIONAL = re.compile("[\u0640\u064b-\u0652\u0670]")


@cache
def word_pattern() -> re.Pattern[str]:
    letters, marks = (unicode_property("oniguruma", name, bracketed=True) or () for name in "LM")
    inside = union(letters, marks, from_text("\u200c\u200d"))
    return re.compile(f"{regex_class(letters)}{regex_class(inside)}*")


def is_word(text: str) -> bool:
    """Whether `text` could be part of a word. It may start with a mark, as Hindi's endings do."""
    return word_pattern().fullmatch(f"a{text}") is not None


def unvowelled(word: str) -> str:
    """Without Arabic's vowel signs and tatweel, which the same word may or may not have."""
    return _OPTIONAL.sub("", word)
