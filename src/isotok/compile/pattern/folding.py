"""Literals and classes that ignore case, with Oniguruma's folds of one character to several."""

from functools import cache

from isotok.compile.pattern.cursor import Cursor
from isotok.compile.pattern.named_sets import case_group, long_folds
from isotok.compile.pattern.nodes import Chars, Choice, Concat, Node
from isotok.unicode.charset import CharSet, contains, from_text


def with_long_folds(chars: CharSet) -> Node:
    """An Oniguruma class, which tries the long folds of its members last: [ß] matches ss."""
    folds = {fold for char, fold in long_folds().items() if contains(chars, ord(char))}
    spelled = [
        Concat(tuple(Chars(from_text(case_group("oniguruma", char))) for char in fold))
        for fold in sorted(folds, key=lambda fold: (len(fold), fold))
    ]
    return Choice((Chars(chars), *spelled)) if spelled else Chars(chars)


@cache
def _fold_spellings() -> set[tuple[str, ...]]:
    return {tuple(case_group("oniguruma", c) for c in fold) for fold in long_folds().values()}


class CaseFolder:
    """Makes the literals of one pattern, and refuses those that take part in a long fold.

    Which long folds Oniguruma applies to a literal depends on how its optimiser cuts the string.
    """

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        # By identity, since an equal node from a class such as [sS] takes part in no fold. Holding
        # the node keeps its id from being reused.
        self.literals: dict[int, tuple[str, int, Node]] = {}

    def literal(self, char: str, start: int) -> Node:
        group = case_group(self.cursor.dialect, char)
        node = Chars(from_text(group))
        if self.cursor.oniguruma:
            if char in long_folds():
                raise self._refusal(start)
            self.literals[id(node)] = group, start, node
        return node

    def check_run(self, parts: list[Node]) -> None:
        run: tuple[str, ...] = ()
        for part in parts:
            if id(part) not in self.literals:
                run = ()
                continue
            group, start, _ = self.literals[id(part)]
            run = (*run[-2:], group)
            if run in _fold_spellings() or run[-2:] in _fold_spellings():
                raise self._refusal(start)

    def _refusal(self, start: int) -> Exception:
        what = "a case-insensitive literal with a multi-character fold (such as ß and ss)"
        return self.cursor.unsupported(what, start)
