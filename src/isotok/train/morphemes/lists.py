"""The user's own morphemes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from isotok.errors import FormatError, InputError
from isotok.formats.files import brief, read_json, read_text
from isotok.train.morphemes.affixes import Affixes, Chain
from isotok.train.morphemes.letters import is_word, unvowelled

_LAYOUT = (
    "a line must hold one morpheme (un- for a prefix, -ing for a suffix), or a word, a tab and its "
    "segments with spaces between them"
)
# A hyphen, a plus sign or Arabic's tatweel shows on which side an affix is attached.
_AFFIX = re.compile("([-+\u0640]?)(.+?)([-+\u0640]?)")
_NUMBER = re.compile("[0-9.]+")
_LONGEST_CHAIN = 3


@dataclass
class MorphemeList:
    # In the order of the file, each with whether it may stand before a stem and after one.
    morphemes: dict[str, tuple[bool, bool]] = field(default_factory=dict)
    words: dict[str, Chain] = field(default_factory=dict)

    def add(self, morpheme: str, before: bool, after: bool) -> None:
        known = self.morphemes.get(morpheme, (False, False))
        self.morphemes[morpheme] = (before or known[0], after or known[1])

    def add_word(self, segments: Chain) -> None:
        """Its longest segment is taken for the stem, and the others for affixes."""
        self.words.setdefault("".join(segments), segments)
        stem = segments.index(max(segments, key=len))
        for index, segment in enumerate(segments):
            self.add(segment, index < stem, index > stem)

    def affixes(self, words: list[str]) -> Affixes:
        """The chains of listed affixes that some word starts or ends with."""
        before = {unvowelled(text) for text, sides in self.morphemes.items() if sides[0]}
        after = {unvowelled(text)[::-1] for text, sides in self.morphemes.items() if sides[1]}
        prefixes = {chain for word in words for chain in _openings(word, before)}
        endings = {chain for word in words for chain in _openings(word[::-1], after)}
        suffixes = {tuple(text[::-1] for text in reversed(chain)) for chain in endings}
        # Of chains that spell the same, the last is kept: the one with the fewest parts.
        prefix_order, suffix_order = (
            sorted(chains, key=lambda chain: (-len(chain), chain))
            for chains in (prefixes, suffixes)
        )
        return Affixes(prefix_order, suffix_order)


def _openings(word: str, affixes: set[str], room: int = _LONGEST_CHAIN) -> Iterator[Chain]:
    for end in range(1, len(word) if room else 0):
        if word[:end] in affixes:
            yield (word[:end],)
            yield from ((word[:end], *rest) for rest in _openings(word[end:], affixes, room - 1))


def read_list(path: Path) -> MorphemeList:
    """Reads lines of morphemes or segmented words, or the keys of a SARF map."""
    listed = MorphemeList()
    try:
        if path.suffix.lower() == ".json":
            for morpheme in filter(None, read_json(path).values):
                listed.add(morpheme, True, True)
        else:
            for number, line in enumerate(read_text(path).splitlines(), 1):
                if not line.startswith("#") and not _read_line(line, listed):
                    raise InputError(f"Line {number:,} of {path} is {brief(line)}; {_LAYOUT}.")
    except FormatError as error:
        raise InputError(str(error)) from error
    if not listed.morphemes:
        raise InputError(f"{path} holds no morphemes; {_LAYOUT}.")
    return listed


def _read_line(line: str, listed: MorphemeList) -> bool:
    """False if the line is of no known form. Counts and notes after an entry are passed over."""
    # No word holds a separator or a quotation mark, so neither needs an escape.
    cells = [cell.split() for cell in re.split("[\t,;]", line.replace('"', ""))]
    cells = [cell for cell in cells if cell and not _NUMBER.fullmatch("".join(cell))]
    match cells:
        case []:
            return True
        case [[entry]] if (affix := _AFFIX.fullmatch(entry)) and is_word(affix[2]):
            listed.add(affix[2], bool(affix[3]) or not affix[1], bool(affix[1]) or not affix[3])
            return True
        case [segments, [word], *_] if len(segments) > 1 and "".join(segments) == word:
            listed.add_word(tuple(segments))
            return True
        case [[word], *others]:
            # The segments may have a cell each.
            for segments in accumulate(others):
                if "".join(segments) == word:
                    listed.add_word(tuple(segments))
                    return True
    return False
