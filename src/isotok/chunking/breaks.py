"""Where a reader would pause. Each match of a pattern ends at such a break.

In `He left. "Mr. Li paid 3.5." Good`, sentences end after `left.` and after `3.5."`. A space goes
with the word after it, as it does in most tokens, and a line end with its line.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal

from isotok.compile.pattern.named_sets import unicode_property
from isotok.unicode.charset import intersection, regex_class, union

# The best first.
Kind = Literal["sentence", "line", "word", "likely word"]

# How far the patterns look before and after a break.
_CONTEXT = 8
# `re` tests a class in one step only inside the first plane.
_FIRST_PLANE = (0x80, 0x10000)


def find_breaks(text: str, kind: Kind, low: int, high: int, forwards: bool) -> Iterator[int]:
    """The breaks from `low` to `high`, or back from `high` to `low`."""
    offset = low - _CONTEXT if low > _CONTEXT else 0
    size = high + _CONTEXT - offset
    part, pattern = text[offset : offset + size].ljust(size, "\0"), _compiled(kind, forwards)
    if forwards:
        for match in pattern.finditer(part):
            if offset + match.end() >= low:
                yield offset + match.end()
        return
    while (last := pattern.match(part, 0, size)) and offset + last.end() >= low:
        yield offset + last.end()
        size = last.end() - 1 + _CONTEXT


@cache
def _compiled(kind: Kind, forwards: bool) -> re.Pattern[str]:
    # `.*` gives way from the end, so the last break is the first that is found.
    return re.compile(
        f"{'' if forwards else '.*'}{_patterns()[kind]}(?=.{{{_CONTEXT}}})", re.DOTALL
    )


@cache
def _patterns() -> dict[Kind, str]:
    """Each starts with one class, which `re` scans for fastest."""
    stop, pause = _members("Sentence_Terminal"), _members("Terminal_Punctuation")
    lower, upper, closing = _members("Ll"), _members("Lu"), _members("Pe", "Pf")
    # Before a space, any quotation mark closes.
    closed = rf"""[{closing}{_members("Pi")}"')\]*]{{0,3}}"""
    abbreviation = rf"(?<=[ .\n][A-Z{upper}]\.)|(?<=[ \n][A-Z][a-z]\.)|(?<=Mrs\.)|(?<=Prof\.)"
    unspaced = rf"""[{closing}]{{0,3}}(?![{pause}{closing}"' \r\n])"""
    sentence = (
        r"(?<=\n)(?:\r?\n)+",
        rf"(?<!\n){closed}(?: ?(?:\r?\n)+)",
        rf"(?<!\n)(?!{abbreviation}){closed}(?= {{1,2}}[^ a-z0-9{lower}])",
        rf"(?<=[{stop}])(?:{closed}(?= )|{unspaced})",
    )
    spaces = r" \t\r\n\u3000"
    # Tibetan's tsheg and the zero-width space part words too.
    word = rf"[^{spaces}](?:(?=[{spaces}])|(?<=[{pause}\u0f0b\u200b]){unspaced})"
    # Where no spaces tell: in Japanese, Thai, Lao, URLs and the like.
    hiragana, leading_vowel = r"\u3041-\u309f", r"\u0e40-\u0e44\u0ec0-\u0ec4"
    likely_word = (
        rf"[,;!?/&\-{hiragana}\u0e01-\u0eff]"
        rf"(?:(?<![\u0e01-\u0eff])(?![{hiragana}{pause}{closing}\u30fc/])|(?=[{leading_vowel}]))"
    )
    return {
        "sentence": rf"[.!?…\n{stop}](?:{'|'.join(sentence)})",
        "line": r"\n",
        "word": word,
        "likely word": likely_word,
    }


def _members(*properties: str) -> str:
    """Their characters past ASCII, from the frozen tables, to stand between brackets."""
    sets = (unicode_property("oniguruma", name, bracketed=True) or () for name in properties)
    return regex_class(intersection(union(*sets), _FIRST_PLANE))[1:-1]
