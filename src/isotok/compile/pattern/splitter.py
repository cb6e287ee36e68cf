"""Builds native splitters from patterns."""

from collections.abc import Iterator, Sequence

from isotok import _native
from isotok.compile.pattern import nodes
from isotok.compile.pattern.automaton import build_tables
from isotok.compile.pattern.classes import MOST_CLASSES, Classes
from isotok.compile.pattern.flags import Flagging
from isotok.compile.pattern.parse import parse
from isotok.compile.pattern.program import Program
from isotok.compile.pattern.word_rules import word_rules
from isotok.errors import UnsupportedError
from isotok.spec import Pattern


class Rule:
    """A pattern, and what its matches mean."""

    def __init__(self, pattern: Pattern | nodes.Node, flagging: Flagging) -> None:
        self._name = "a pre-tokenizer step"
        if isinstance(pattern, Pattern):
            self._name = f"the pattern {pattern.source[:60]!r}"
            pattern = parse(pattern)
        self._flagging = flagging
        self._program = Program(pattern)
        self._lookbehinds = [Program(body) for body in self._program.lookbehinds]
        self.sets = [chars for part in (self._program, *self._lookbehinds) for chars in part.sets]

    def automaton(self, classes: Classes) -> _native.Automaton:
        try:
            if len(classes) > MOST_CLASSES:
                raise UnsupportedError(
                    f"it tells more than {MOST_CLASSES} kinds of character apart"
                )
            tables = build_tables(self._program, self._lookbehinds, classes, self._flagging)
        except UnsupportedError as error:
            raise UnsupportedError(
                f"{self._name} is past isotok's limits: {error}; write a simpler one."
            ) from None
        return _native.Automaton(len(classes), *tables, word_rules(tables, classes))


def splitters(rules: Sequence[Rule]) -> Iterator[_native.Splitter]:
    """Splitters that apply the rules in turn. Rules share one lookup of classes where they can."""
    if not rules:
        return
    classes = Classes(chars for rule in rules for chars in rule.sets)
    if len(classes) > MOST_CLASSES and len(rules) > 1:
        for rule in rules:
            yield from splitters([rule])
    else:
        automata = [rule.automaton(classes) for rule in rules]
        yield _native.Splitter(classes.ranges, automata)


def matcher(pattern: Pattern | nodes.Node) -> _native.Splitter:
    """A splitter that flags the pattern's matches for replacement."""
    return next(splitters([Rule(pattern, Flagging(for_replacing=True))]))
