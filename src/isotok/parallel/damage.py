"""Text that was destroyed on its way into a corpus, and whose count would mean nothing."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from isotok.parallel import languages
from isotok.unicode.arrays import code_points

# Honest text has a few rows that look destroyed: "ok?bye", or a quotation kept in English.
_MOST_WITH_HOLES = 0.1
_MOST_UNTRANSLATED = 0.02
_MOST_GARBLED_BY_CHANCE = 0.02

_LOST_WORDS = re.compile(r"[?\ufffd]{2}[ ,]+[?\ufffd]{2}")
# A ? inside a word (but not a URL's query), several before a word, or a replacement character.
_HOLE = re.compile(
    r"(?<=[A-Za-z\xc0-\xff])\?+[a-z]++(?![\w-]*=)|(?<![^\s\w])\?\?+[A-Za-z0-9]|^\?\?|\ufffd"
)

# What mojibake turns back into: a run of one script, a quote or dash, or an accent in a word.
_ACCENT = "[\xa0-\u017f\u1e00-\u1eff]"
# Here and below, a pattern opens with one class and looks back, since `re` finds a class quickly.
_WORD = re.compile(
    "[\x80-\ufffc]"
    f"(?:[\x80-\ufffc]{{2}}|(?<=[\u2010-\u2026])|(?<=[A-Za-z]{_ACCENT})|(?<={_ACCENT})[A-Za-z])"
)
# Honest text in a double-byte code page often reads as two-byte UTF-8 by chance.
_LONG_WORD = re.compile("[\u0800-\ufffc][\u0800-\ufffc]{2}")
_CODE_PAGES = {
    "Windows-1252": _WORD,
    "Latin-1": _WORD,
    "MacRoman": _WORD,
    "Windows-1250": _WORD,
    "Windows-1251": _WORD,
    "Windows-1256": _WORD,
    "CP437": _WORD,
    "GBK": _LONG_WORD,
    "CP932": _LONG_WORD,
}
# Finnish "Ä”" and Ewe "ƒã" are honest, and yet each reads back as one of these letters.
_BY_CHANCE = re.compile("[\0-\x7f\ufffd]*([\xc0-\xde\u0100-\u017f])(?:\\1|[\0-\x7f\ufffd])*")
# Cyrillic or Arabic in its own code page, read as Latin-1: two words with only accented letters.
_ALL_ACCENTS = re.compile(r"[\xc0-\xff](?<![A-Za-z].)[\xc0-\xff]{3,}\W+[\xc0-\xff]{4,}(?![A-Za-z])")
_ESCAPES = re.compile(r"(?:&#x?[0-9A-Fa-f]{3,5};|\\u[0-9A-Fa-f]{4}){3}")
_ENGLISH_WORDS = re.compile(r"\b(?:the|and|of|was|were|with|that|have|has|for|from|this|will)\b")
_HAN = "[\u4e00-\u9fff]"
_HAN_BY_LETTER = re.compile(f"{_HAN}(?:[A-Za-z]|(?<=[A-Za-z].))")
_HAN_IN_WORD = re.compile(f"[A-Za-z]{_HAN}[a-z]")
# The least byte that opens a character of several bytes in UTF-8.
_LEAD_BYTE = 0xC2


class Damage(NamedTuple):
    language: str
    rows: list[int]
    cause: str
    way_out: str


class _Column:
    """One language's sentences, searched all at once: a pattern takes ten times as long."""

    def __init__(self, sentences: Sequence[str]) -> None:
        self.sentences = sentences
        self._points = code_points("\n".join(sentences))
        self._starts = np.cumsum([0, *map(len, sentences)]) + np.arange(len(sentences) + 1)

    def runs(self, first: str, last: str, length: int = 1) -> dict[int, int]:
        """Where each row that has one first has `length` such characters on end."""
        found = self._points - np.uint32(ord(first)) <= ord(last) - ord(first)
        for _ in range(length - 1):
            found = found[:-1] & found[1:]
        places = np.append(np.flatnonzero(found), self._starts[-1])
        firsts = places[places.searchsorted(self._starts[:-1])]
        rows = np.flatnonzero(firsts < self._starts[1:])
        return dict(zip(rows.tolist(), (firsts - self._starts[:-1])[rows].tolist(), strict=True))


def find_damage(texts: Mapping[str, Sequence[str]]) -> Iterator[Damage]:
    source = next((tag for tag in texts if _code(tag) == "en"), next(iter(texts)))
    # What every language has alike, such as "????" in a chat, is meant to be so.
    alike = [len(texts) > 1 and len({*cells}) == 1 for cells in zip(*texts.values(), strict=True)]
    originals = {text.lower().rstrip(".") for text in texts[source]}
    for tag, sentences in texts.items():
        own = ["" if same else text for text, same in zip(sentences, alike, strict=True)]
        column = _Column(own)
        if found := _mojibake(column) or _latin_through_gbk(column):
            code_page, rows = found
            cause = f"is mojibake, UTF-8 that was once read as {code_page}"
            yield Damage(tag, rows, cause, "open the original as UTF-8 and save it again")
        elif rows := [n for n in column.runs("\xc0", "\xff", 4) if _ALL_ACCENTS.search(own[n])]:
            cause = "is mojibake, text in an older code page that was read as Latin-1"
            yield Damage(tag, rows, cause, "open the original in that code page and save as UTF-8")
        if rows := _with_escapes(own):
            cause = "has escapes such as &#2357; for its letters"
            yield Damage(tag, rows, cause, "export the original again as UTF-8, unescaped")
        if rows := _with_lost_letters(own):
            cause = "has ? or \ufffd for its letters, as when saved in an encoding that lacks them"
            way_out = 'export the original again as UTF-8 (in Excel, "CSV UTF-8" or xlsx)'
            yield Damage(tag, rows, cause, way_out)
        if _is_translation(tag, source, sentences) and (rows := _copied(sentences, originals)):
            cause = f"is the {source} text, left untranslated"
            way_out = f"translate or remove those rows, call it {tag}_mixed if the mix is meant"
            yield Damage(tag, rows, cause, way_out)


def _with_escapes(sentences: Sequence[str]) -> list[int]:
    return [
        row
        for row, text in enumerate(sentences)
        if ("&" in text or "\\" in text) and _ESCAPES.search(text)
    ]


def _with_lost_letters(sentences: Sequence[str]) -> list[int]:
    suspect = {row: text for row, text in enumerate(sentences) if "?" in text or "\ufffd" in text}
    lost = {row for row, text in suspect.items() if _is_mostly_lost(text)}
    holed = {row for row, text in suspect.items() if _HOLE.search(text)}
    is_systematic = len(holed) > max(1, _MOST_WITH_HOLES * len(sentences))
    return sorted(lost | holed) if lost or is_systematic else []


def _is_mostly_lost(text: str) -> bool:
    """True of "???? ??" and "NASA ?? ????", but not of "What?????" or "???"."""
    # A ? at the end may be punctuation, unless nothing comes before it.
    body = text.rstrip("?! ") or text
    lost = body.count("?") + body.count("\ufffd")
    return lost > max(3, len(body) / 2) or bool(_LOST_WORDS.search(body))


def _mojibake(column: _Column) -> tuple[str, list[int]] | None:
    """The code page that garbled the most rows, and those rows.

    "é" is C3 A9 in UTF-8, which Windows-1252 reads as "Ã©". Honest text, written in a code page,
    is hardly ever valid UTF-8.
    """
    sentences = column.sentences
    # The start of the garbled part is enough to tell, and much quicker.
    parts = {
        row: sentences[row][at and at - 1 : at + 24]
        for row, at in column.runs("\x80", "\U0010ffff", 2).items()
    }
    joined = " ".join(parts.values())
    alphabet = "".join(map(chr, np.flatnonzero(np.bincount(code_points(joined))).tolist()))
    found = {
        code_page: [row for row, part in parts.items() if _is_garbled(part, code_page, evidence)]
        for code_page, evidence in _CODE_PAGES.items()
        if max(alphabet.encode(code_page, "ignore"), default=0) >= _LEAD_BYTE
        and evidence.search(_read_back(joined, code_page))
    }
    if not any(found.values()):
        return None
    code_page = max(found, key=lambda code_page: len(found[code_page]))
    rows = found[code_page]
    is_sure = not all(_BY_CHANCE.fullmatch(_read_back(parts[row], code_page)) for row in rows)
    if is_sure or len(rows) > max(1, _MOST_GARBLED_BY_CHANCE * len(sentences)):
        return code_page, rows
    return None


def _latin_through_gbk(column: _Column) -> tuple[str, list[int]] | None:
    """GBK reads an accented letter as one Chinese character: "café" as "caf茅".

    Chinese has such rows too, as "ok么", but they are few among its rows with those characters.
    """
    sentences, with_han = column.sentences, column.runs("\u4e00", "\u9fff")
    rows = [
        row
        for row in with_han
        if _HAN_BY_LETTER.search(sentences[row]) and _is_garbled(sentences[row], "GBK", _WORD)
    ]
    if 2 * len(rows) > len(with_han) and (rows[1:] or _HAN_IN_WORD.search(sentences[rows[0]])):
        return "GBK", rows
    return None


def _read_back(text: str, code_page: str) -> str:
    return text.encode(code_page, "replace").decode(errors="replace")


def _is_garbled(text: str, code_page: str, evidence: re.Pattern[str]) -> bool:
    repaired = _read_back(text, code_page)
    # Not all comes back: a code page has no character for some bytes.
    recovered = _non_ascii_bytes(repaired.replace("\ufffd", "").encode())
    is_mostly_valid = 3 * recovered >= 2 * _non_ascii_bytes(text.encode(code_page, "replace"))
    is_in_code_page = 3 * (repaired.count("?") - text.count("?")) <= recovered
    return is_mostly_valid and is_in_code_page and bool(evidence.search(repaired))


def _non_ascii_bytes(data: bytes) -> int:
    return len(data) - len(data.decode("ascii", "ignore"))


def _code(tag: str) -> str | None:
    language = languages.identify(tag)
    return language.code if language else None


def _is_translation(tag: str, source: str, sentences: Sequence[str]) -> bool:
    """Whether a row may not equal the source's, as it may in en-GB, Hinglish or `formal`."""
    language = languages.identify(tag)
    if languages.is_code_mixed(tag):
        return False
    if language and _code(source):
        return language.code != _code(source)
    # Without the names of both, only another script shows that it is another language.
    joined = "".join(sentences)
    return tag != source and 4 * len(joined.encode("ascii", "ignore")) < 3 * len(joined)


def _copied(sentences: Sequence[str], originals: set[str]) -> list[int]:
    """The rows that equal a source row but for case and full stop, or are English among others."""
    found = {row for row, text in enumerate(sentences) if text.lower().rstrip(".") in originals}
    # Only text beyond ASCII can be in another script, and most Latin text has too little of it.
    plain = [row for row, text in enumerate(sentences) if text.isascii()]
    if plain and 4 * len(plain) < 3 * len(sentences):
        english = [row for row in plain if _ENGLISH_WORDS.search(sentences[row])]
        if english and 4 * _rows_beyond_latin(_Column(sentences)) > len(sentences):
            found.update(english)
    rows = [row for row in sorted(found) if _is_prose(sentences[row])]
    # Two rows may be chance, unless the corpus is tiny.
    tolerated = max(_MOST_UNTRANSLATED * len(sentences), min(2, len(sentences) / 4))
    return rows if len(rows) > tolerated else []


def _rows_beyond_latin(column: _Column) -> int:
    return len(column.runs("\u0370", "\u1dff") | column.runs("\u2c00", "\ud7ff"))


def _is_prose(text: str) -> bool:
    """Names, numbers and codes, which need no translation, have few words in lower case."""
    words = (word.rstrip(".,!?") for word in text.split())
    return sum(word.isalpha() and word.islower() and len(word) > 2 for word in words) >= 2
