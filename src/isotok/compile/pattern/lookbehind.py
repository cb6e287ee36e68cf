"""The pass that tells, for each place in a text, which lookbehinds hold there.

For (?<=ab) it follows every match that may have begun: in "aab" it holds only after the b.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from isotok.compile.pattern.classes import Classes
from isotok.compile.pattern.program import Op, Program
from isotok.errors import UnsupportedError

_MOST_SYMBOLS = 256
_MOST_STATES = 2000
# The instructions that all states follow, times the classes.
_MOST_WORK = 1_000_000


class Symbol(NamedTuple):
    """What the automaton knows of one character. The last two have a bit for each lookbehind."""

    char_class: int
    starts_piece: bool
    before: int = 0
    after: int = 0


def lookbehind_pass(bodies: Sequence[Program], classes: Classes) -> tuple[list[int], list[Symbol]]:
    """A forward table from class and start flag to a symbol's number, and those symbols."""
    plain = [Symbol(number, starts) for number in range(len(classes)) for starts in (False, True)]
    if not bodies:
        return [], plain
    matchers = [_Matcher(body, classes) for body in bodies]
    initial = tuple(matcher.initial for matcher in matchers)
    states, rows = [initial], {initial: 0}
    symbols: dict[Symbol, int] = {}
    table = []

    def holding(state: tuple[frozenset[int], ...]) -> int:
        return sum((body.accept in state[bit]) << bit for bit, body in enumerate(bodies))

    work = 0
    for state in states:
        work += sum(map(len, state)) * len(classes)
        if len(states) > _MOST_STATES or work > _MOST_WORK:
            raise UnsupportedError("its lookbehinds need too many automaton states")
        for char_class, starts_piece, _, _ in plain:
            before = initial if starts_piece else state
            after = tuple(m.step(at, char_class) for m, at in zip(matchers, before, strict=True))
            if after not in rows:
                rows[after] = len(states) * len(plain)
                states.append(after)
            symbol = Symbol(char_class, starts_piece, holding(before), holding(after))
            table.append(rows[after] << 8 | symbols.setdefault(symbol, len(symbols)))
        if len(symbols) > _MOST_SYMBOLS:
            raise UnsupportedError("its lookbehinds tell too many places apart")
    return table, list(symbols)


class _Matcher:
    """Follows every match of one body that may have begun so far."""

    def __init__(self, body: Program, classes: Classes) -> None:
        self._code = body.code
        self._sets = [frozenset(classes.within(chars)) for chars in body.sets]
        self.initial = self._reach([body.start])

    def step(self, state: frozenset[int], char_class: int) -> frozenset[int]:
        return self.initial | self._reach(
            following
            for op, following, argument, _ in map(self._code.__getitem__, state)
            if op is Op.CHAR and char_class in self._sets[argument]
        )

    def _reach(self, places: Iterable[int]) -> frozenset[int]:
        waiting, seen = list(places), set()
        while waiting:
            if (place := waiting.pop()) not in seen:
                seen.add(place)
                if self._code[place].op is Op.EITHER:
                    waiting += self._code[place].next, self._code[place].argument
        return frozenset(seen)
