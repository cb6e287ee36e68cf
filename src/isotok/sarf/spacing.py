"""Mends the output of early SARF models, which wrote a space between morphemes.

Every pattern either has a bounded length or consumes what it scans, so the time is linear.
"""

import re
from collections.abc import Callable
from functools import cache

from isotok.arguments import check_type
from isotok.compile.pattern.named_sets import shorthand
from isotok.unicode.charset import regex_class

_LETTER = "[\u0621-\u064a\u0671-\u06d3]"
_SIGN = "[\u064b-\u065f\u0670]"
_ARABIC = "[\u0621-\u065f\u0670-\u06d3]"
_SUFFIXES = "ك ه ي ن م ت ها هم هن كم كن نا ون ين ات وا تم تن ني ته تك يم ية"
_PUNCTUATION = ".,!?;:\u060c\u061b\u061f%"

_PART = re.compile(f"{_LETTER}{_SIGN}*+")
_VOWELLED = re.compile(f"{_LETTER}{_SIGN}")
_IBN = f"\u0628\u0652\u0646{_SIGN}*+$"
# Shadda or sukun on the first letter, where no word has them but ibn and those with li-.
_CANNOT_BEGIN = re.compile(f"(?!\u0644\u0652|{_IBN}){_LETTER}{_SIGN}?[\u0651\u0652]")
# The one-letter words that are written as the start of the next word: wa, fa, bi, li, ka, sa.
_PROCLITICS = ("وَ", "فَ", "بِ", "لِ", "لَ", "كَ", "سَ")
_TANWIN = "[\u064b-\u064d]"
_SILENT_ALIF = "[\u0627\u0649]"
_WORD_END = re.compile(f"{_TANWIN}\u0651?{_SILENT_ALIF}?$")
# Ends in a sign, and has no shadda to make a third letter.
_TWO_LETTERS = re.compile(f"{_LETTER}[\u064e-\u0650]?{_LETTER}[\u064b-\u0650\u0652]")
_TWO_LETTER_WORDS = (
    "من عن لم لن قد هل بل أن إن أو أم إذ أي كي لو كم مع هو هي هم به له بك لك بم بن"
    " لا أب أخ آل يد دم قل خذ"
)

_ENDINGS = "com org net edu gov mil int info biz io ai co uk de fr sa ae eg qa kw bh jo lb iq ma"
_LABEL = "[A-Za-z0-9]++"
_ENDING = rf" ?\. ?(?:{_ENDINGS.replace(' ', '|')})(?![A-Za-z0-9])"
_NEXT_LABEL = f"(?:(?: [._+-] |[._+-]){_LABEL})"
_DOMAIN = rf"{_LABEL}(?:{_NEXT_LABEL}{{0,8}}?(?:{_ENDING})++|(?: \. |\.)[a-z]{{2,}}+)"

Replacement = str | Callable[[re.Match[str]], str]


def repair_spacing(text: str) -> str:
    """Removes the spaces that an early SARF model put inside words, numbers and addresses.

    The rules cannot tell those from all correct spaces (`2020 15` becomes `202015`), so apply
    this only to such a model's output.
    """
    check_type("text", text, str, "a str")
    for pattern, replacement in _rules():
        text = pattern.sub(replacement, text)
    return text


@cache
def _rules() -> list[tuple[re.Pattern[str], Replacement]]:
    digit = regex_class(shorthand("oniguruma", "d", bracketed=False))
    suffix = _SUFFIXES.replace(" ", "|")
    rules: list[tuple[str, Replacement]] = [
        ("  +", " "),
        (f"(?<={_ARABIC}) (?={_SIGN})", ""),
        (f"({_TANWIN}\u0651?) (?={_SILENT_ALIF}(?!{_ARABIC}))", r"\1"),
        (f"{_ARABIC}++(?: {_ARABIC}++)*+", _join_vowelled_parts),
        (f"(?<!{_ARABIC})(\u0627{_SIGN}?\u0644{_SIGN}?) (?={_LETTER})", r"\1"),
        (f"(?<={_ARABIC}) (?=(?:{suffix}){_SIGN}*+(?!{_ARABIC}|{digit}))", ""),
        (" ?: ?/ ?/ ?", "://"),
        (f"{_LABEL}{_NEXT_LABEL}*+( ?@ ?{_DOMAIN})?", _close_address),
        (rf"(?<![A-Za-z0-9])www ?\. (?={_LABEL})", "www."),
        (f"(?<=[A-Za-z0-9]){_ENDING}", _close),
        (f" (?=[{_PUNCTUATION}])", ""),
        (f"(?<={digit}) (?={digit})", ""),
    ]
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


def _close(match: re.Match[str]) -> str:
    return match[0].replace(" ", "")


def _close_address(match: re.Match[str]) -> str:
    return _close(match) if match[1] else match[0]


def _join_vowelled_parts(match: re.Match[str]) -> str:
    parts = match[0].split(" ")
    neighbours = zip(parts, parts[1:], [*parts[2:], ""], strict=False)
    return parts[0] + "".join(
        part if _same_word(before, part, after) else f" {part}"
        for before, part, after in neighbours
    )


def _same_word(before: str, part: str, after: str) -> bool:
    """Whole vowelled words stay apart: one of the two must be unable to stand as a word."""
    if _WORD_END.search(before) or not (_VOWELLED.search(before) or _VOWELLED.search(part)):
        return False
    if _is_word_part(before):
        return True
    if not _VOWELLED.search(before):
        return False
    if _is_word_part(part):
        # Where it could also begin the next word, it does.
        begins_next = part in _PROCLITICS or not (_PART.fullmatch(part) or _WORD_END.search(part))
        return not (after and begins_next)
    return bool(_CANNOT_BEGIN.match(part))


def _is_word_part(part: str) -> bool:
    if _PART.fullmatch(part):
        return True
    letters = re.sub(_SIGN, "", part) if _TWO_LETTERS.fullmatch(part) else None
    return letters is not None and letters not in _TWO_LETTER_WORDS.split()
