"""Reads a regex as its reference does: Oniguruma for tokenizers, fancy-regex for tiktoken."""

from isotok.compile.pattern import anchors, folding, rewrites, shape
from isotok.compile.pattern.brackets import read_brackets
from isotok.compile.pattern.cursor import DIGITS, LETTERS, Cursor
from isotok.compile.pattern.escapes import read_escape
from isotok.compile.pattern.nodes import Atomic, Chars, Choice, Concat, Look, Node, Repeat
from isotok.errors import FormatError, UnsupportedError
from isotok.spec import Pattern
from isotok.unicode.charset import from_text

MAX_LENGTH = 20_000
MAX_COUNT = 1_000
MAX_UNROLLED = 50_000
MAX_HEIGHT = 100

_REPEAT_SIGNS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_REFUSED_GROUPS = {
    "?(": "a conditional group",
    "?~": "an absent group",
    "?{": "a callout",
    "*": "a backtracking verb",
    "?P=": "a back-reference",
    "?P>": "a subexpression call",
}


def parse(pattern: Pattern) -> Node:
    """The tree of `pattern`. Raises FormatError or UnsupportedError with the position."""
    source = pattern.source
    if len(source) > MAX_LENGTH:
        raise UnsupportedError(
            f"A pattern has {len(source):,} characters and the limit is {MAX_LENGTH:,}; shorten it."
        )
    try:
        source.encode()
    except UnicodeEncodeError as error:
        raise FormatError(
            f"A pattern has a lone surrogate at position {error.start}; remove it."
        ) from None
    if pattern.dialect == "literal":
        return shape.concat([Chars(from_text(char)) for char in source])
    return _Parser(pattern).whole()


class _Parser:
    def __init__(self, pattern: Pattern) -> None:
        self.cursor = Cursor(pattern)
        self.flags: frozenset[str] = frozenset()
        self.case_folder = folding.CaseFolder(self.cursor)

    def whole(self) -> Node:
        node = self._choice()
        if not self.cursor.done:
            raise self.cursor.malformed("a closing parenthesis with no group", self.cursor.at)
        self._check_size(node, 0)
        if self.cursor.oniguruma and rewrites.has_guarded_dot_loop(node):
            raise self._misread("an assertion before an opening .* or .+", 0)
        return node

    def _check_size(self, node: Node, start: int) -> None:
        if shape.height(node) > MAX_HEIGHT:
            raise self.cursor.unsupported("too many nested groups and repeats", start)
        if shape.unrolled_size(node) > MAX_UNROLLED:
            what = f"repeats that unroll to more than {MAX_UNROLLED:,} characters"
            raise self.cursor.unsupported(what, start)

    def _choice(self) -> Node:
        start = self.cursor.at
        options = [self._sequence()]
        while self.cursor.take("|"):
            options.append(self._sequence())
        if len(options) == 1:
            return options[0]
        choice = Choice(tuple(options))
        if not self.cursor.oniguruma and rewrites.has_unsafe_prefix(choice):
            raise self._misread("alternatives that all start with the same ambiguous part", start)
        return choice

    def _misread(self, shape_name: str, start: int) -> UnsupportedError:
        what = f"{shape_name} (its own engine does not run it as written)"
        return self.cursor.unsupported(what, start)

    def _sequence(self) -> Node:
        cursor, first = self.cursor, self.cursor.at
        parts: list[Node] = []
        self._skip_ignored()
        while not (cursor.done or cursor.sees("|", ")")):
            start = cursor.at
            parts += shape.parts_of(self._repeats(self._atom(), start))
        if cursor.oniguruma:
            self.case_folder.check_run(parts)
        elif rewrites.has_unsafe_sandwich(parts):
            raise self._misread("a sequence of the form x+y?x+", first)
        return shape.concat(parts)

    def _skip_ignored(self) -> None:
        """Passes comments and, under the x flag, white space."""
        cursor = self.cursor
        while True:
            start = cursor.at
            if cursor.take("(?#"):
                while (char := cursor.take_char("comment", start)) != ")":
                    if char == "\\":
                        cursor.take_char("comment", start)
            elif "x" in self.flags and cursor.take("#"):
                cursor.at = cursor.source.find("\n", start) + 1 or len(cursor.source)
            elif "x" in self.flags:
                cursor.take_while(" \t\n\r\f" if cursor.oniguruma else " \t\n\r")
            if cursor.at == start:
                return

    # Atoms

    def _atom(self) -> Node:
        cursor, start = self.cursor, self.cursor.at
        if cursor.sees(*_REPEAT_SIGNS) or (cursor.oniguruma and self._counts()):
            raise cursor.malformed("a repeat with nothing to repeat", start)
        char = cursor.take_char("pattern", start)
        by_line = cursor.oniguruma or "m" in self.flags
        match char:
            case "(":
                return self._group(start)
            case "[":
                return self._class()
            case "\\":
                return self._escape(start)
            case ".":
                dot_all = ("m" if cursor.oniguruma else "s") in self.flags
                return anchors.ANY if dot_all else anchors.NOT_NEWLINE
            case "^":
                return anchors.line_start(cursor.dialect) if by_line else anchors.TEXT_START
            case "$":
                return anchors.LINE_END if by_line else anchors.TEXT_END
            case _:
                return self._literal(char, start)

    def _literal(self, char: str, start: int) -> Node:
        if "i" in self.flags:
            return self.case_folder.literal(char, start)
        return Chars(from_text(char))

    def _class(self) -> Node:
        start, negated = self.cursor.at - 1, self.cursor.sees("^")
        chars = read_brackets(self.cursor, "i" in self.flags)
        if "i" in self.flags and self.cursor.oniguruma and not negated:
            node = folding.with_long_folds(chars)
            self.cursor.count_ranges(shape.unrolled_size(node), start)
            return node
        return Chars(chars)

    def _escape(self, start: int) -> Node:
        cursor = self.cursor
        if not cursor.oniguruma and cursor.sees("b{", "B{"):
            raise cursor.unsupported("a named word boundary", start)
        if node := anchors.escaped(cursor.dialect, cursor.take_char("escape", start)):
            return node
        cursor.at -= 1
        found = read_escape(cursor, bracketed=False, ignore_case="i" in self.flags)
        return self._literal(found, start) if isinstance(found, str) else Chars(found)

    # Groups

    def _group(self, start: int) -> Node:
        cursor = self.cursor
        if refused := cursor.take(*_REFUSED_GROUPS):
            raise cursor.unsupported(_REFUSED_GROUPS[refused], start)
        kind = cursor.take("?=", "?!", "?<=", "?<!", "?>", "?<", "?'", "?P<", "?")
        if kind == "?":
            return self._flag_group(start)
        if kind in ("?<", "?'", "?P<"):
            self._skip_name(kind, start)
        # In fancy-regex, flags that are set inside these groups stay set after them.
        body = self._body(start, self.flags, restore_flags=cursor.oniguruma)
        match kind:
            case "?=" | "?!":
                return Look(body, negated=kind == "?!")
            case "?<=" | "?<!":
                return self._behind(body, kind == "?<!", start)
            case "?>":
                return Atomic(body)
            case _:
                return body

    def _skip_name(self, kind: str, start: int) -> None:
        cursor = self.cursor
        if kind == "?P<" and cursor.oniguruma:
            raise cursor.malformed("a group name in Python's syntax", start)
        name = cursor.take_until("'" if kind == "?'" else ">", "group name", start)
        if not name or any(char.isascii() and char not in f"{LETTERS}{DIGITS}_" for char in name):
            raise cursor.unsupported("a group name that is not a word", start)

    def _body(self, start: int, flags: frozenset[str], restore_flags: bool = True) -> Node:
        body = self._scope(start, flags, restore_flags)
        if not self.cursor.take(")"):
            raise self.cursor.malformed("an unfinished group", start)
        return body

    def _scope(self, start: int, flags: frozenset[str], restore_flags: bool = True) -> Node:
        outer, self.flags = self.flags, flags
        self.cursor.descend(start)
        body = self._choice()
        self.cursor.ascend()
        if restore_flags:
            self.flags = outer
        return body

    def _flag_group(self, start: int) -> Node:
        cursor = self.cursor
        on = cursor.take_while(LETTERS)
        off = cursor.take_while(LETTERS) if cursor.take("-") else ""
        unknown = set(on + off) - set("imx" if cursor.oniguruma else "imsxUu")
        if unknown or "u" in off:
            raise cursor.unsupported(f"the flag {min(unknown, default='-u')!r}", start)
        flags = self.flags.union(on).difference(off)
        if cursor.take(":"):
            return self._body(start, flags)
        if not ((on or off) and cursor.take(")")):
            raise cursor.malformed("an unknown kind of group", start)
        if cursor.oniguruma:
            # The flags open a group that ends with the enclosing one: a(?i)b|c is a(?i:b|c).
            return self._scope(start, flags)
        self.flags = flags
        return Concat(())

    def _behind(self, body: Node, negated: bool, start: int) -> Node:
        if shape.is_plain(body):
            return Look(body, behind=True, negated=negated)
        written = self.cursor.source[start : self.cursor.at]
        if self.cursor.oniguruma and "|" in written and ("\\b" in written or "\\B" in written):
            raise self._misread("a word boundary among the alternatives of a lookbehind", start)
        # An anchor reads the same in both directions, so (?<=^|,) is (?=^|(?<=,)).
        if isinstance(body, Choice):
            body = Choice(tuple(self._behind(option, False, start) for option in body.options))
        elif not shape.is_assertion(body):
            what = "a lookbehind that mixes text with anchors, lookaround or atomic groups"
            raise self.cursor.unsupported(what, start)
        return Look(body, negated=negated)

    # Repeats

    def _repeats(self, node: Node, start: int) -> Node:
        """`node` with the repeats that follow it. Only Oniguruma lets them pile up."""
        cursor = self.cursor
        self._skip_ignored()
        body = None
        while True:
            sign_at = cursor.at
            sign = cursor.take(*_REPEAT_SIGNS)
            counts = _REPEAT_SIGNS[sign] if sign else self._counts()
            if counts is None:
                return node
            # {1} leaves a node as it is, and so it can pile up past every limit on size.
            if node is not body or counts[1] != 1:
                self._check_repeat(node, counts[1], start)
            body = node
            if cursor.oniguruma:
                node = self._oniguruma_repeat(node, *counts, cursor.source[sign_at : cursor.at])
            else:
                node = self._fancy_repeat(node, *counts, sign_at)
            if node is not body:
                self._check_size(node, start)
            self._skip_ignored()
            if not cursor.oniguruma:
                return node

    def _check_repeat(self, body: Node, most: int | None, start: int) -> None:
        # Engines disagree on whether an empty round ends the loop or fails it.
        if shape.is_assertion(body) or (most != 1 and shape.can_be_empty(body)):
            raise self.cursor.unsupported("a repeat of something that can be empty", start)

    def _oniguruma_repeat(self, body: Node, least: int, most: int | None, written: str) -> Node:
        if most is not None and most < least:
            return Atomic(Repeat(body, most, least))
        # {n}? and {n,m}+ are repeats of repeats.
        if written in _REPEAT_SIGNS and self.cursor.take("+"):
            return Atomic(Repeat(body, least, most))
        lazy = (written in _REPEAT_SIGNS or "," in written) and self.cursor.take("?")
        return body if least == most == 1 else Repeat(body, least, most, greedy=not lazy)

    def _fancy_repeat(self, body: Node, least: int, most: int | None, start: int) -> Node:
        if most is not None and most < least:
            raise self.cursor.unsupported("a repeat whose counts run backwards", start)
        self._skip_ignored()
        node = Repeat(body, least, most, greedy=bool(self.cursor.take("?")) == ("U" in self.flags))
        if rewrites.is_unsafe_loop(node):
            raise self._misread("a loop of the form (?:x+y?x*)+", start)
        return Atomic(node) if self.cursor.take("+") else node

    def _counts(self) -> tuple[int, int | None] | None:
        """Reads {n}, {n,}, {,m} or {n,m}. Any other brace is left, to be read as itself."""
        cursor, start = self.cursor, self.cursor.at
        if not cursor.take("{"):
            return None
        least = self._digits()
        comma = cursor.take(",")
        most = self._digits() if comma else least
        if not (cursor.take("}") and (least or most or (comma and not cursor.oniguruma))):
            cursor.at = start
            return None
        if any(len(count) > 9 or int(count) > MAX_COUNT for count in (least, most) if count):
            raise cursor.unsupported(f"a repeat count above {MAX_COUNT:,}", start)
        return int(least or 0), int(most) if most else None

    def _digits(self) -> str:
        if self.cursor.oniguruma:
            return self.cursor.take_while(DIGITS)
        self._skip_ignored()
        digits = self.cursor.take_while(DIGITS)
        self._skip_ignored()
        return digits
