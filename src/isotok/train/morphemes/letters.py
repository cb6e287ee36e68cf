"""Letters and marks, from the same frozen tables as the split pattern."""

import re
from functools import cache

from isotok.pattern.named_sets import unicode_property
from isotok.unicode.charset import ranges

_OPTIONAL = re.compile("[\u0640\u064b-\u0652\u0670]")


def _members(category: str) -> str:
    chars = unicode_property("oniguruma", category, bracketed=True) or ()
    return "".join(f"{chr(start)}-{chr(stop - 1)}" for start, stop in ranges(chars))


@cache
def word_pattern() -> re.Pattern[str]:
    letters = _members("L")
    return re.compile(f"[{letters}][{letters}{_members('M')}\u200c\u200d]*")


def is_word(text: str) -> bool:
    """Whether `text` could be part of a word. It may start with a mark, as Hindi's endings do."""
    return word_pattern().fullmatch(f"a{text}") is not None


def unvowelled(word: str) -> str:
    """Without Arabic's vowel signs and tatweel, which the same word may or may not have."""
    return _OPTIONAL.sub("", word)
