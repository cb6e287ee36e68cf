"""The scripts that an extension is for, and the tokens that text in no other script can hold.

Hindi with a few English names is for Devanagari. Then "की" may become a token, and so may the bytes
E0 A4, which begin nothing but Devanagari. "।" may not, since Bengali ends its sentences with it
too, nor may the bytes A4 95, which end both "क" and "夕".
"""

import codecs
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from isotok.arguments import strings
from isotok.compile.pattern.named_sets import with_property
from isotok.errors import InputError, brief
from isotok.spec.byte_alphabet import CONTINUATION_BYTES
from isotok.train.pieces import Pieces
from isotok.unicode import table
from isotok.unicode.arrays import code_points, mask
from isotok.unicode.charset import CODE_POINTS, CharSet, from_text, ranges, union

# Punctuation, digits, symbols and the marks that several scripts share.
COMMON = "Common"
LATIN = "Latin"
# Private use, and characters that are newer than the tables.
_UNKNOWN = "Unknown"
# Japanese needs both kana, however little of one a text has.
_KANA = {"Hiragana", "Katakana"}
# With less than this share of the commonest script's letters, Latin aside, another is only quoted.
_QUOTED = 1 / 5
# All languages quote Latin freely, so it needs this share of all letters.
_QUOTED_LATIN = 1 / 3
# Where it has that, another script needs this many letters for each Latin one.
_QUOTED_IN_LATIN = 1 / 20
# An input or a script with less of the letters is a stray one.
_STRAY = 1 / 100
# Text with fewer letters for each sign is about its signs.
_FEW_LETTERS = 1 / 10
# With fewer marks for each letter, a script gains nothing from another pattern.
_FEW_MARKS = 1 / 1000
JOINERS = "\u200c\u200d"


def letters_and_marks() -> tuple[CharSet, CharSet]:
    """Joiners stay in a word as marks do."""
    return with_property("L"), union(with_property("M"), from_text(JOINERS))


@cache
def _names() -> list[str]:
    aliases = defaultdict(list)
    for alias, number in table("regex_scripts")["oniguruma"].items():
        aliases[number].append(alias)
    # Each has its four-letter code for an alias.
    return sorted(min(names, key=lambda n: len(n) == 4).title() for names in aliases.values())


@cache
def _script_numbers() -> NDArray[np.uint8]:
    """For each code point, its script's index in `_names`."""
    numbers = np.zeros(CODE_POINTS, np.uint8)
    for number, name in enumerate(_names()):
        for start, stop in ranges(with_property(name)):
            numbers[start:stop] = _names().index(COMMON) if name == "Inherited" else number
    return numbers


def script_of(char: str) -> str:
    return _names()[int(_script_numbers()[ord(char)])]


def named_scripts(given: Iterable[str]) -> set[str]:
    """Each is a Unicode script's name or its ISO 15924 code."""
    texts = strings("scripts", given, "a list of names")
    by_chars = {with_property(name): name for name in _names()}
    for text in texts:
        if with_property(text) not in by_chars:
            raise InputError(
                f"{brief(text)} is no Unicode script; give a name such as Devanagari, Han or "
                "Common, or a code such as Deva."
            )
    return {script_of(chr(with_property(text)[0])) for text in texts}


class Survey:
    """Which characters the inputs hold. Their words must keep marks with their letters."""

    def __init__(self, inputs: Iterable[Pieces]) -> None:
        letter, mark = map(mask, letters_and_marks())
        self._chars = np.zeros(CODE_POINTS, np.int64)
        # Counts the letters that a mark follows.
        marked = np.zeros(CODE_POINTS, np.int64)
        self._inputs: list[Counter[str]] = []
        for counted in inputs:
            found = np.zeros(len(_names()), np.int64)
            for some in counted.slices():
                pieces = some.strings()
                codes = code_points("".join(pieces))
                counts = np.repeat(some.counts.astype(np.int64), list(map(len, pieces)))
                np.add.at(self._chars, codes, counts)
                np.add.at(found, _script_numbers()[codes], counts)
                before = np.flatnonzero(letter[codes[:-1]] & mark[codes[1:]])
                np.add.at(marked, codes[before], counts[before])
            self._inputs.append(_letters(found))
        self._letters = sum(self._inputs, Counter[str]())
        self._marked = _letters(np.bincount(_script_numbers(), marked).astype(np.int64))

    def characters(self) -> Counter[str]:
        return Counter({chr(code): int(self._chars[code]) for code in np.flatnonzero(self._chars)})

    def main_scripts(self) -> set[str]:
        """Those that are more than quoted, in the whole text or in one of its inputs."""
        total = self._letters.total()
        parts = [self._letters, *(p for p in self._inputs if p.total() >= _STRAY * total)]
        found = {script for part in parts for script in _more_than_quoted(part)}
        if found & _KANA:
            found |= _KANA
        if total <= _FEW_LETTERS * (self._chars.sum() - total):
            found.add(COMMON)
        return found

    def left_out(self, scripts: Collection[str]) -> list[str]:
        """The other scripts that the text has enough of for its owner to wonder."""
        least = _STRAY * self._letters.total()
        common = (script for script, count in self._letters.most_common() if count >= least)
        return [script for script in common if script not in {*scripts, LATIN}]

    def marked_letters(self, scripts: Iterable[str]) -> dict[str, str]:
        """Those of `scripts` whose words have marks or joiners, each with one of its letters."""
        letters = np.flatnonzero(mask(with_property("L")) & (self._chars > 0))
        examples = {script_of(chr(code)): chr(code) for code in letters}
        return {
            script: examples[script]
            for script in sorted(scripts)
            if self._marked[script] > _FEW_MARKS * self._letters[script]
        }


def _letters(counts: NDArray[np.int64]) -> Counter[str]:
    return Counter(
        {s: n for s, n in zip(_names(), counts.tolist(), strict=True) if n and s != COMMON}
    )


def _more_than_quoted(letters: Counter[str]) -> list[str]:
    others = {script: count for script, count in letters.items() if script != LATIN}
    is_latin = letters[LATIN] > _QUOTED_LATIN * letters.total()
    least = _QUOTED * max(others.values(), default=0)
    if is_latin:
        least = max(least, _QUOTED_IN_LATIN * letters[LATIN])
    return [LATIN] * is_latin + [script for script, count in others.items() if count >= least]


def whole_characters(data: bytes) -> tuple[bytes, str, bytes]:
    """A byte-level token as the end of a character, whole characters, and the start of one."""
    rest = data.lstrip(CONTINUATION_BYTES)
    text, used = codecs.utf_8_decode(rest, "ignore", False)
    return data[: len(data) - len(rest)], text, rest[used:]


class Scripts:
    """Tells which tokens are found only in text that has a character of some scripts, or a sign."""

    def __init__(self, names: Collection[str], signs: Collection[str] = ()) -> None:
        self.names, self.signs = frozenset(names), frozenset(signs)
        self._begun_by = cache(_scripts_begun_by)

    def owns_text(self, text: str) -> bool:
        return any(char in self.signs or script_of(char) in self.names for char in text)

    def owns_bytes(self, data: bytes) -> bool:
        _, text, start = whole_characters(data)
        return self.owns_text(text) or bool(
            start and self._begun_by(start) & self.names and not self.others_begun_by(start)
        )

    def others_begun_by(self, start: bytes) -> set[str]:
        return self._begun_by(start) - self.names - {_UNKNOWN}

    def shared_starts(self, characters: Counter[str]) -> set[bytes]:
        """First bytes that a script cannot do without, though they begin others' characters too.

        Merges join two tokens at a time, so no Ol Chiki letter becomes one token before E1 B1
        has, which begins Lepcha's digits as well.
        """
        totals: Counter[str] = Counter()
        starts: Counter[tuple[str, bytes]] = Counter()
        for char, count in characters.items():
            if (script := script_of(char)) in self.names:
                totals[script] += count
                for size in range(2, len(data := char.encode())):
                    starts[script, data[:size]] += count
        needed = (start for (script, start), n in starts.items() if 2 * n > totals[script])
        return set(filter(self.others_begun_by, needed))

    def characters(self) -> list[str]:
        """All that these scripts have."""
        own = [_names().index(name) for name in self.names - {_UNKNOWN}]
        return list(map(chr, np.flatnonzero(np.isin(_script_numbers(), own))))


def _scripts_begun_by(start: bytes) -> set[str]:
    size = 2 + (start[0] >= 0xE0) + (start[0] >= 0xF0)
    code = start[0] & 0x7F >> size
    for byte in start[1:]:
        code = code << 6 | byte & 0x3F
    open_bits = 6 * (size - len(start))
    numbers = np.unique(_script_numbers()[code << open_bits : code + 1 << open_bits])
    return {_names()[number] for number in numbers}
