"""Where a reader would pause. Each match of a pattern ends at such a break.

In `He left. "Mr. Li paid 3.5." Good`, sentences end after `left.` and after `3.5."`. A space goes
with the word after it, as it does in most tokens, and a line end with its line.
"""

import re
from collections.abc import Callable
from functools import cache

from isotok.compile.pattern.named_sets import with_property
from isotok.unicode.charset import intersection, regex_class

_Regex = re.Pattern[str]

# How far the patterns look before and after a break.
_CONTEXT = 8
# `re` tests a class in one step only inside the first plane.
_FIRST_PLANE = (0x80, 0x10000)


def find_break(
    text: str, origin: int, near: int, far: int, forwards: bool, is_allowed: Callable[[int], bool]
) -> int | None:
    """The allowed break next to `origin`: a sentence or line up to `near`, or a word to `far`."""
    search = _first if forwards else _last
    for reaches_far, start, pattern in _compiled():
        bound = far if reaches_far else near
        low, high = (origin, bound) if forwards else (bound, origin)
        if low <= high:
            offset = low - _CONTEXT if low > _CONTEXT else 0
            part = text[offset : high + _CONTEXT].ljust(high + _CONTEXT - offset, "\0")
            if place := search(part, offset, low, start, pattern, is_allowed):
                return place
    return None


def _first(
    part: str, offset: int, low: int, _: _Regex, pattern: _Regex, is_allowed: Callable[[int], bool]
) -> int | None:
    index = 0
    while match := pattern.search(part, index):
        index = match.end()
        if offset + index >= low and is_allowed(offset + index):
            return offset + index
    return None


def _last(
    part: str,
    offset: int,
    low: int,
    start: _Regex,
    pattern: _Regex,
    is_allowed: Callable[[int], bool],
) -> int | None:
    # `re` scans only forwards, so the places where a match may start are sought in a mirror image.
    mirrored, size, back = part[::-1], len(part), _CONTEXT
    while found := start.search(mirrored, back):
        back = found.end()
        if match := pattern.match(part, len(part) - back, size):
            place = offset + match.end()
            if place < low:
                break
            if is_allowed(place):
                return place
            # The same start may yet give a shorter match.
            size, back = match.end() - 1 + _CONTEXT, back - 1
    return None


@cache
def _compiled() -> list[tuple[bool, _Regex, _Regex]]:
    """For each kind: whether it is one of words, its first character, and its whole pattern."""
    return [
        ("word" in kind, re.compile(start), re.compile(f"{start}{rest}(?=(?s:.){{{_CONTEXT}}})"))
        for kind, (start, rest) in _patterns().items()
    ]


def _patterns() -> dict[str, tuple[str, str]]:
    """The best kind first: one class, which `re` scans for fastest, and what follows it."""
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
    word = rf"[^{spaces}]", rf"(?:(?=[{spaces}])|(?<=[{pause}\u0f0b\u200b]){unspaced})"
    # Where no spaces tell: in Japanese, Thai, Lao, URLs and the like.
    hiragana, leading_vowel = r"\u3041-\u309f", r"\u0e40-\u0e44\u0ec0-\u0ec4"
    likely_word = (
        rf"[,;!?/&\-{hiragana}\u0e01-\u0eff]",
        rf"(?:(?<![\u0e01-\u0eff])(?![{hiragana}{pause}{closing}\u30fc/])|(?=[{leading_vowel}]))",
    )
    return {
        "sentence": (rf"[.!?…\n{stop}]", f"(?:{'|'.join(sentence)})"),
        "line": (r"\n", ""),
        "word": word,
        "likely word": likely_word,
    }


def _members(*properties: str) -> str:
    """Their characters past ASCII, from the frozen tables, to stand between brackets."""
    return regex_class(intersection(with_property(*properties), _FIRST_PLANE))[1:-1]
