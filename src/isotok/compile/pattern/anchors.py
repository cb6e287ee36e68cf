"""Anchors, the dot and other escapes that are spelled with several nodes."""

from isotok.compile.pattern import named_sets
from isotok.compile.pattern.nodes import Atomic, Chars, Choice, Concat, Edge, Look, Node, Repeat
from isotok.unicode.charset import EVERYTHING, complement, from_text

ANY = Chars(EVERYTHING)
NOT_NEWLINE = Chars(complement(from_text("\n")))
_NEWLINE = Chars(from_text("\n"))
_CRLF = Concat((Chars(from_text("\r")), _NEWLINE))

TEXT_START, TEXT_END = Edge(start=True), Edge(start=False)
LINE_END = Look(NOT_NEWLINE, negated=True)

_IN_BOTH_DIALECTS: dict[str, Node] = {
    "A": TEXT_START,
    "z": TEXT_END,
    "N": NOT_NEWLINE,
    "O": ANY,
    "R": Atomic(Choice((_CRLF, Chars(from_text("\n\v\f\r\x85\u2028\u2029"))))),
}


def line_start(dialect: str) -> Node:
    if dialect == "oniguruma":
        # No line starts after a final line feed.
        return Choice((TEXT_START, Concat((Look(_NEWLINE, behind=True), Look(ANY)))))
    return Look(NOT_NEWLINE, behind=True, negated=True)


def escaped(dialect: str, char: str) -> Node | None:
    """What a backslash and `char` mean outside brackets, unless that is a character or a set."""
    if char == "Z":
        newlines = Repeat(_NEWLINE, 0, 1 if dialect == "oniguruma" else None)
        return Look(Concat((newlines, TEXT_END)))
    if char in ("b", "B") or (char in ("<", ">") and dialect == "tiktoken"):
        return _word_edge(dialect, char)
    return _IN_BOTH_DIALECTS.get(char)


def _word_edge(dialect: str, char: str) -> Node:
    word = Chars(named_sets.shorthand(dialect, "w", bracketed=False))

    def between(word_before: bool, word_after: bool) -> Node:
        before = Look(word, behind=True, negated=not word_before)
        return Concat((before, Look(word, negated=not word_after)))

    start, end = between(False, True), between(True, False)
    inside_or_outside = Choice((between(True, True), between(False, False)))
    return {"<": start, ">": end, "b": Choice((start, end)), "B": inside_or_outside}[char]
