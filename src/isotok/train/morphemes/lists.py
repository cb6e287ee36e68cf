"""The user's own morphemes."""

import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

from isotok.compile.normalizers import normalizer
from isotok.errors import FormatError, InputError, brief
from isotok.io.files import read_json, read_text
from isotok.spec import UnicodeForm
from isotok.train.morphemes.affixes import Affixes, Chain
from isotok.train.morphemes.letters import is_word, unvowelled

_LAYOUT = (
    "a line must hold one morpheme (un- for a prefix, -ing for a suffix), or a word, a tab and its "
    "morphemes with spaces between them"
)
# A hyphen, a plus sign or Arabic's tatweel shows on which side an affix is attached.
# Word processors turn the hyphen into a dash or a minus sign.
_JOINT = "[-+\u0640\u2010-\u2014\u2212]?"
_AFFIX = re.compile(f"({_JOINT})(.+?)({_JOINT})")
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?%?")
# Quotes, and the invisible controls with which editors keep right-to-left text in order.
_NOT_TEXT = re.compile('["\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]')
# What a spreadsheet saves for -ing or +ing, having taken it for a formula.
_FORMULA_ERROR = re.compile(r'"?#(NAME\?|ERROR!)')
_LONGEST_CHAIN = 3


@dataclass
class MorphemeList:
    # In the order of the file, each with whether it may stand before a stem and after one.
    morphemes: dict[str, tuple[bool, bool]] = field(default_factory=dict)
    words: dict[str, Chain] = field(default_factory=dict)

    def add(self, morpheme: str, before: bool, after: bool) -> None:
        known = self.morphemes.get(morpheme, (False, False))
        self.morphemes[morpheme] = (before or known[0], after or known[1])

    def add_word(self, morphemes: Chain) -> None:
        """Its longest morpheme is taken for the stem, and the others for affixes."""
        self.words.setdefault("".join(morphemes), morphemes)
        stem = morphemes.index(max(morphemes, key=len))
        for index, morpheme in enumerate(morphemes):
            self.add(morpheme, index < stem, index > stem)

    def affixes(self, words: list[str]) -> Affixes:
        """The chains of listed affixes that some word starts or ends with."""
        spelled = [
            (spell(text), sides) for text, sides in self.morphemes.items() for spell in _spellings()
        ]
        before = {text for text, sides in spelled if sides[0]}
        after = {text[::-1] for text, sides in spelled if sides[1]}
        prefixes = {chain for word in words for chain in _openings(word, before)}
        endings = {chain for word in words for chain in _openings(word[::-1], after)}
        suffixes = {tuple(text[::-1] for text in reversed(chain)) for chain in endings}
        # Of chains that spell the same, the last is kept: the one with the fewest parts.
        longest_first = partial(sorted, key=lambda chain: (-len(chain), chain))
        return Affixes(longest_first(prefixes), longest_first(suffixes))

    def divided_words(self) -> dict[str, Chain]:
        """The listed words as the text may spell them, each with its morphemes."""
        chains = (
            tuple(filter(None, map(spell, morphemes)))
            for spell in _spellings()
            for morphemes in self.words.values()
        )
        return {"".join(chain): chain for chain in chains}


@cache
def _spellings() -> list[Callable[[str], str]]:
    """The list and the text may differ in how they store accents. The list's own way comes last."""
    composed, decomposed = normalizer([UnicodeForm("NFC")]), normalizer([UnicodeForm("NFD")])
    return [
        lambda text: unvowelled(composed(text)),
        lambda text: unvowelled(decomposed(text)),
        unvowelled,
    ]


def _openings(word: str, affixes: set[str], room: int = _LONGEST_CHAIN) -> Iterator[Chain]:
    for end in range(1, len(word) if room else 0):
        if word[:end] in affixes:
            yield (word[:end],)
            yield from ((word[:end], *rest) for rest in _openings(word[end:], affixes, room - 1))


def read_list(path: Path) -> MorphemeList:
    """Reads lines of morphemes or divided words, or the keys of a SARF map."""
    listed = MorphemeList()
    try:
        if path.suffix.lower() == ".json":
            for morpheme in filter(None, read_json(path).values):
                listed.add(morpheme, True, True)
        else:
            _read_lines(path, listed)
    except FormatError as error:
        raise InputError(str(error)) from error
    if not listed.morphemes:
        raise InputError(f"{path} holds no morphemes; {_LAYOUT}.")
    return listed


def _read_lines(path: Path, listed: MorphemeList) -> None:
    headings = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        place = f"Line {number:,} of {path} is {brief(line)}"
        if _FORMULA_ERROR.match(line):
            raise InputError(
                f"{place}, since a spreadsheet took an affix for a formula; format the column as "
                "text, and type the affix again."
            )
        if line.startswith("#") or _read_line(line, listed):
            continue
        if listed.morphemes or _has_affix(_cells(line)):
            raise InputError(f"{place}; {_LAYOUT}.")
        headings.append(place)
    if headings and not listed.morphemes:
        raise InputError(f"{headings[0]}; {_LAYOUT}.")
    for place in headings:
        warnings.warn(f"{place}, which is taken for a heading and left out.", stacklevel=5)


def _read_line(line: str, listed: MorphemeList) -> bool:
    """False if the line is of no known form. Counts and notes are passed over."""
    cells = _cells(line)
    # Without the joint, a note could be a word's morphemes; without the count, or with a second
    # one, it could be the next morpheme of a row.
    counts = [place for place, cell in enumerate(cells) if _is_count(cell)]
    has_notes = counts == [1] and _has_affix(cells[:1]) and not _has_affix(cells[2:])
    return _read_entry(cells, listed) or (has_notes and _read_entry(cells[:1], listed))


def _cells(line: str) -> list[list[str]]:
    """The words in each cell that has any."""
    # No word holds a separator or a quote, so neither needs an escape.
    return [
        words for cell in re.split("[\t,;]", _NOT_TEXT.sub("", line)) if (words := cell.split())
    ]


def _is_count(cell: list[str]) -> bool:
    return _NUMBER.fullmatch("".join(cell)) is not None


def _has_affix(cells: list[list[str]]) -> bool:
    """Whether any word has a joint."""
    words = (_AFFIX.fullmatch(word) for cell in cells for word in cell)
    return any(word and (word[1] or word[3]) and any(map(is_word, word[2])) for word in words)


def _read_entry(cells: list[list[str]], listed: MorphemeList) -> bool:
    cells = [cell for cell in cells if not _is_count(cell)]
    if len(cells) == 1:
        # Only a space may part a morpheme from its count, as in the output of `uniq -c`.
        cells = [[part for part in cells[0] if not _NUMBER.fullmatch(part)]]
    match cells:
        case []:
            return True
        case [[entry]] if (affix := _AFFIX.fullmatch(entry)) and is_word(affix[2]):
            listed.add(affix[2], bool(affix[3]) or not affix[1], bool(affix[1]) or not affix[3])
            return True
        case [morphemes, [word], *_] if len(morphemes) > 1 and "".join(morphemes) == word:
            listed.add_word(tuple(morphemes))
            return True
        case [[word], *others]:
            # The morphemes may have a cell each.
            for morphemes in accumulate(others):
                if "".join(morphemes) == word:
                    listed.add_word(tuple(morphemes))
                    return True
    return False
