"""A pattern's tree as a graph of instructions, in the order in which a backtracker tries them.

`ab|c` is EITHER(CHAR a -> CHAR b -> ACCEPT, CHAR c -> ACCEPT), with one ACCEPT for both.
"""

from enum import Enum, auto
from graphlib import TopologicalSorter
from typing import NamedTuple

from isotok.compile.pattern import nodes
from isotok.unicode.charset import CharSet


class Op(Enum):
    CHAR = auto()  # Takes a character of set `argument`.
    EITHER = auto()  # Tries `argument`, and failing that `next`.
    ACCEPT = auto()
    ENTER = auto()  # An atomic group.
    LEAVE = auto()
    AHEAD = auto()  # Holds if the body that starts at `argument` matches.
    BEHIND = auto()  # Holds if lookbehind number `argument` matches.
    START = auto()
    END = auto()


class Instruction(NamedTuple):
    op: Op
    next: int = -1
    argument: int = -1
    negated: bool = False


class Program:
    def __init__(self, tree: nodes.Node) -> None:
        self.code: list[Instruction] = []
        self.sets: dict[CharSet, int] = {}
        self.lookbehinds: dict[nodes.Node, int] = {}
        self._places: dict[Instruction, int] = {}
        self.accept = self._add(Instruction(Op.ACCEPT))
        self.start = self._compile(tree, self.accept)

    def evaluation_order(self) -> list[int]:
        """Each instruction after those that it reaches without taking a character."""
        needs: dict[int, tuple[int, ...]] = {}
        for place, (op, following, argument, _) in enumerate(self.code):
            if op in (Op.EITHER, Op.AHEAD):
                needs[place] = (following, argument)
            else:
                needs[place] = () if op in (Op.CHAR, Op.ACCEPT) else (following,)
        return list(TopologicalSorter(needs).static_order())

    def _add(self, instruction: Instruction) -> int:
        # Sharing equal tails keeps the automaton small.
        if instruction not in self._places:
            self._places[instruction] = len(self.code)
            self.code.append(instruction)
        return self._places[instruction]

    def _compile(self, node: nodes.Node, following: int) -> int:
        match node:
            case nodes.Chars(chars):
                number = self.sets.setdefault(chars, len(self.sets))
                return self._add(Instruction(Op.CHAR, following, number))
            case nodes.Concat(parts):
                for part in reversed(parts):
                    following = self._compile(part, following)
                return following
            case nodes.Choice(options):
                start = self._compile(options[-1] if options else nodes.Chars(()), following)
                for option in reversed(options[:-1]):
                    start = self._add(_either(self._compile(option, following), start))
                return start
            case nodes.Repeat():
                return self._compile_repeat(node, following)
            case nodes.Atomic(body):
                inside = self._compile(body, self._add(Instruction(Op.LEAVE, following)))
                return self._add(Instruction(Op.ENTER, inside))
            case nodes.Look(body, behind=True):
                number = self.lookbehinds.setdefault(body, len(self.lookbehinds))
                return self._add(Instruction(Op.BEHIND, following, number, node.negated))
            case nodes.Look(body):
                inside = self._compile(body, self.accept)
                return self._add(Instruction(Op.AHEAD, following, inside, node.negated))
            case nodes.Edge(start=is_start):
                return self._add(Instruction(Op.START if is_start else Op.END, following))

    def _compile_repeat(self, node: nodes.Repeat, following: int) -> int:
        def optional(body: int) -> Instruction:
            return _either(body, following) if node.greedy else _either(following, body)

        least = node.least
        if node.most is None:
            start = len(self.code)
            self.code.append(Instruction(Op.EITHER))
            body = self._compile(node.body, start)
            self.code[start] = optional(body)
            # The last required round is the loop's own body: a copy would double at each nesting.
            if least:
                start, least = body, least - 1
        else:
            start = following
            for _ in range(node.most - node.least):
                start = self._add(optional(self._compile(node.body, start)))
        for _ in range(least):
            start = self._compile(node.body, start)
        return start


def _either(first: int, second: int) -> Instruction:
    return Instruction(Op.EITHER, second, first)
