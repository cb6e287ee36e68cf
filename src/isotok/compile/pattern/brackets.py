"""Character classes in square brackets."""

from collections.abc import Callable
from functools import lru_cache

from isotok.compile.pattern import named_sets
from isotok.compile.pattern.cursor import LETTERS, Cursor
from isotok.compile.pattern.escapes import read_escape
from isotok.unicode.charset import CharSet, complement, from_text, intersection, union

_OPERATORS: dict[str, Callable[[CharSet, CharSet], CharSet]] = {
    "&&": intersection,
    "--": lambda left, right: intersection(left, complement(right)),
    # Membership flips wherever it flips in just one of the two.
    "~~": lambda left, right: tuple(sorted({*left} ^ {*right})),
}

# Split patterns repeat their large classes.
_union = lru_cache(maxsize=32)(union)


def read_brackets(cursor: Cursor, ignore_case: bool) -> CharSet:
    """Reads what follows an opening bracket."""
    return _Brackets(cursor, ignore_case).read(outermost=True)


class _Brackets:
    def __init__(self, cursor: Cursor, ignore_case: bool) -> None:
        self.cursor = cursor
        self.start = cursor.at - 1
        self.ignore_case = ignore_case
        self.operators = ("&&",) if cursor.oniguruma else tuple(_OPERATORS)

    def read(self, outermost: bool = False) -> CharSet:
        cursor = self.cursor
        cursor.descend(cursor.at - 1)
        negated = cursor.take("^")
        chars = self._operand(self._opening())
        while operator := cursor.take(*self.operators):
            cursor.count_ranges(len(chars) // 2, self.start)
            chars = _OPERATORS[operator](chars, self._operand([]))
        cursor.take("]")
        cursor.ascend()
        if self.ignore_case and cursor.oniguruma and outermost:
            chars = named_sets.any_case(cursor.dialect, chars)
        return complement(chars) if negated else chars

    def _opening(self) -> list[CharSet]:
        """What is literal only at the start. Only Oniguruma lets it begin a range."""
        cursor = self.cursor
        if cursor.oniguruma:
            return [self._item()] if cursor.sees("]") else []
        return [from_text(cursor.take_while("-") or cursor.take("]"))]

    def _operand(self, items: list[CharSet]) -> CharSet:
        while not self.cursor.sees("]", *self.operators):
            items.append(self._item())
            self.cursor.count_ranges(len(items[-1]) // 2, self.start)
        return self._folded(_union(*dict.fromkeys(items)))

    def _folded(self, chars: CharSet) -> CharSet:
        """The regex crate folds each operand before it negates or combines them."""
        if self.ignore_case and not self.cursor.oniguruma:
            return named_sets.any_case(self.cursor.dialect, chars)
        return chars

    def _item(self) -> CharSet:
        cursor, start = self.cursor, self.cursor.at
        if cursor.take("["):
            chars = self._nested(start)
            if cursor.oniguruma and self._sees_range():
                raise cursor.unsupported("a range that starts at a class", start)
            return chars
        first = self._member()
        if not self._sees_range():
            return from_text(first) if isinstance(first, str) else first
        cursor.take("-")
        if cursor.sees("["):
            raise cursor.unsupported("a range that ends at an unescaped bracket", start)
        last = self._member()
        if not (isinstance(first, str) and isinstance(last, str)):
            raise cursor.malformed("a range that starts or ends at a class", start)
        if first > last:
            raise cursor.malformed("a range that runs backwards", start)
        return ord(first), ord(last) + 1

    def _sees_range(self) -> bool:
        cursor = self.cursor
        return cursor.sees("-") and not cursor.sees("-]", "-&&" if cursor.oniguruma else "--")

    def _member(self) -> str | CharSet:
        char = self.cursor.take_char("class", self.start)
        if char == "\\":
            return read_escape(self.cursor, bracketed=True, ignore_case=self.ignore_case)
        return char

    def _nested(self, start: int) -> CharSet:
        cursor = self.cursor
        if not cursor.take(":"):
            return self.read()
        negated = cursor.take("^")
        chars = named_sets.posix(cursor.dialect, cursor.take_while(LETTERS))
        if chars is None or not cursor.take(":]"):
            raise cursor.unsupported("an unknown POSIX class", start)
        return complement(self._folded(chars)) if negated else chars
