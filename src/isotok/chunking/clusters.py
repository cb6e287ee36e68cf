"""What reads as one character: a letter with its marks, an emoji sequence, a flag or CRLF."""

from functools import cache

from isotok import unicode
from isotok.compile.pattern.named_sets import with_property
from isotok.unicode.charset import ranges, union

# A longer run of marks is no character that anyone reads, so it may be cut.
LONGEST_CLUSTER = 32
_FLAG_LETTERS = "".join(map(chr, range(0x1F1E6, 0x1F200)))
_JOINER = "\u200d"


def cluster_start(text: str, place: int) -> int:
    """`place`, or the start of the cluster that it is in."""
    char = text[place : place + 1]
    if " " <= char <= "~" or (char not in _may_attach() and text[place - 1 : place] != _JOINER):
        return place
    for index in range(place, max(place - LONGEST_CLUSTER, -1), -1):
        if index in (0, len(text)) or not _is_attached(text, index):
            return index
    return place


def _is_attached(text: str, index: int) -> bool:
    before, char = text[index - 1], text[index]
    if char.isascii() or before in "\r\n":
        return before + char == "\r\n"
    if char in _FLAG_LETTERS:
        # Two make a flag.
        earlier = text[max(index - 8 * LONGEST_CLUSTER, 0) : index]
        return (len(earlier) - len(earlier.rstrip(_FLAG_LETTERS))) % 2 == 1
    return before == _JOINER or char in _may_attach()


@cache
def _may_attach() -> frozenset[str]:
    """Marks, joiners, skin tones, the parts of flags, Hangul vowels and finals, and LF."""
    classes = unicode.grapheme_classes()
    names = ("extend", "linker", "plain_extend", "zwj", "spacing_mark", "v", "t")
    # Some marks, as in Burmese, start a grapheme of their own.
    spans = ranges(union(with_property("M"), *(classes[name] for name in names)))
    return frozenset(chr(code) for span in spans for code in range(*span)).union(
        _FLAG_LETTERS, "\n"
    )
