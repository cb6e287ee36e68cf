"""Turns a program into two tables that find its matches without ever going back.

Take `ab|a` and the text "aac". A backtracker tries `ab` at the first a, fails and returns to try
`a`. Here a first pass runs from the end of the text, and its state at each character says which
instructions would succeed there: `b` nowhere, so `ab` at neither a. A second pass runs forward and
takes, at each choice, the first option that will succeed: "a", "a". Both take one table step a
character, whatever the pattern and its lookahead.

An instruction's *outcome* is 0 if it fails and the search may try another option. Otherwise it
counts the atomic groups that the search leaves before it fails, plus 1 if it never does.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from isotok.compile.pattern.classes import Classes
from isotok.compile.pattern.flags import CUT, IMPOSSIBLE, Flagging
from isotok.compile.pattern.lookbehind import Symbol, lookbehind_pass
from isotok.compile.pattern.program import Op, Program
from isotok.errors import UnsupportedError

# States times instructions and symbols. Real patterns need under 50,000.
MOST_WORK = 3_000_000

_BETWEEN_MATCHES = -1


class _Context(NamedTuple):
    """A state of the backward pass: all that decides what happens at one place."""

    char_outcomes: int  # A byte for each instruction; only those of CHAR are set.
    at_start: bool = False
    behind: int = 0
    at_end: bool = False
    before_empty_end: bool = False  # The last character, and an empty match may follow it.


class Tables(NamedTuple):
    """A symbol is twice a class, plus 1 where a piece starts. A row is `stride` entries."""

    stride: int
    left: list[int]  # Empty for a pattern that never looks behind; the methods assume so.
    backward: list[int]  # Row and symbol -> the row of the character before.
    forward: list[int]  # Row and state -> the next state << 8 | flags.

    def flags(self, classes: Sequence[int]) -> list[int]:
        rows = [0]
        for place in reversed(range(len(classes))):
            rows.append(self.backward[rows[-1] + 2 * classes[place] + (place == 0)])
        entries = [0]
        for row in rows[:0:-1]:
            entries.append(self.forward[row + (entries[-1] >> 8)])
        return [entry & 255 for entry in entries[1:]]

    def flags_equal(self, other: "Tables", twins: Sequence[tuple[int, int]]) -> bool:
        """Whether both flag every text alike. `twins` pairs our classes with the other's."""
        # Both are walked side by side: backward to all pairs of rows, then forward over those.
        next_rows: defaultdict[tuple[int, int], set[tuple[int, int]]] = defaultdict(set)
        inner, pending = [(0, 0)], set()
        for later in inner:
            for ours, theirs in twins:
                for is_first in (False, True):
                    rows = (
                        self.backward[later[0] + 2 * ours + is_first],
                        other.backward[later[1] + 2 * theirs + is_first],
                    )
                    if is_first:
                        pending.add((rows, 0, 0))
                    elif rows not in next_rows:
                        inner.append(rows)
                    next_rows[rows].add(later)
        seen = set(pending)
        while pending:
            rows, our_state, their_state = pending.pop()
            ours, theirs = self.forward[rows[0] + our_state], other.forward[rows[1] + their_state]
            if (ours ^ theirs) & 255:
                return False
            found = {(later, ours >> 8, theirs >> 8) for later in next_rows[rows] - {(0, 0)}} - seen
            seen |= found
            pending |= found
        return True


def build_tables(
    program: Program, lookbehinds: Sequence[Program], classes: Classes, flagging: Flagging
) -> Tables:
    left, symbols = lookbehind_pass(lookbehinds, classes)
    builder = _Builder(program, flagging)
    contexts, transitions = builder.backward_pass(symbols, classes)
    stride = max(2 * len(classes), len(symbols), len(builder.states))
    backward: list[int] = []
    forward: list[int] = []
    for context, targets in zip(contexts, transitions, strict=True):
        backward += [target * stride for target in targets] + [0] * (stride - len(targets))
        forward += builder.forward_row(context) + [IMPOSSIBLE] * (stride - len(builder.states))
    return Tables(stride, left, backward, forward)


class _Builder:
    def __init__(self, program: Program, flagging: Flagging) -> None:
        self._program = program
        self._flagging = flagging
        self._order = [(place, *program.code[place]) for place in program.evaluation_order()]
        self._chars = [step for step in self._order if step[1] is Op.CHAR]
        self._order = [step for step in self._order if step[1] is not Op.CHAR]
        self._tests_start = any(op is Op.START for op, *_ in program.code)
        self._outcomes: dict[tuple[int, bool, int, bool], bytearray] = {}
        # A state of the forward pass is the instruction at which the current match goes on.
        places = dict.fromkeys([_BETWEEN_MATCHES, *(step[2] for step in self._chars)])
        self.states = {place: number for number, place in enumerate(places)}

    def backward_pass(
        self, symbols: Sequence[Symbol], classes: Classes
    ) -> tuple[list[_Context], list[list[int]]]:
        """The contexts, and for each the one that each symbol before it leads to."""
        size = len(self._program.code)
        members = [classes.within(chars) for chars in self._program.sets]
        takes = [bytearray(size) for _ in range(len(classes))]
        for place, _, _, number, _ in self._chars:
            for char_class in members[number]:
                takes[char_class][place] = 0xFF
        masks = [int.from_bytes(mask, "little") for mask in takes]

        contexts = [_Context(0, at_end=True)]
        numbers = {contexts[0]: 0}
        rows: list[list[int]] = []
        for context in contexts:
            if len(contexts) * (size + len(symbols)) > MOST_WORK:
                raise UnsupportedError("it needs too many automaton states")
            if context.at_start:
                # To the piece before, the start of a piece is the end of the text.
                rows.append(rows[0])
                continue
            rows.append([])
            carried: dict[int, tuple[int, bool]] = {}
            for char_class, starts_piece, before, after in symbols:
                if after not in carried:
                    here = context._replace(behind=after) if context.at_end else context
                    carried[after] = self._carry_back(here)
                outcomes, empty_end = carried[after]
                target = _Context(
                    outcomes & masks[char_class], starts_piece, before, False, empty_end
                )
                if target not in numbers:
                    numbers[target] = len(contexts)
                    contexts.append(target)
                rows[-1].append(numbers[target])
        return contexts, rows

    def forward_row(self, context: _Context) -> list[int]:
        """For each forward state, the next one and this character's flags."""
        outcomes = self._evaluate(context)
        ends: dict[int, int | None] = {}
        found = self._follow(self._program.start, outcomes, ends)

        def begin(after_match: bool) -> int:
            # As in the references, no empty match starts where another match ends.
            empty = found == self._program.accept and not after_match
            if found is None or found == self._program.accept:
                return self._flagging.outside(after_match, empty, context.before_empty_end)
            return go_on(found) | self._flagging.match_start(after_match)

        def go_on(char_place: int) -> int:
            return self.states[self._program.code[char_place].next] << 8

        fresh, restart = begin(after_match=False), begin(after_match=True)
        if context.at_start:
            return [fresh | CUT] * len(self.states)
        row = [fresh]
        for place in list(self.states)[1:]:
            taken = self._follow(place, outcomes, ends)
            if taken is None:
                row.append(fresh | IMPOSSIBLE)
            elif taken == self._program.accept:
                row.append(restart)
            else:
                row.append(go_on(taken) | self._flagging.inside())
        return row

    def _carry_back(self, context: _Context) -> tuple[int, bool]:
        """Each CHAR's outcome one place earlier if it takes the character there."""
        outcomes = self._evaluate(context)
        carried = bytearray(len(outcomes))
        for place, _, following, _, _ in self._chars:
            carried[place] = outcomes[following]
        empty_end = (
            context.at_end and self._flagging.for_replacing and outcomes[self._program.start]
        )
        return int.from_bytes(carried, "little"), bool(empty_end)

    def _evaluate(self, context: _Context) -> bytearray:
        at_start = context.at_start and self._tests_start
        key = context.char_outcomes, at_start, context.behind, context.at_end
        if key in self._outcomes:
            return self._outcomes[key]
        outcomes = bytearray(context.char_outcomes.to_bytes(len(self._program.code), "little"))
        either = Op.EITHER
        for place, op, following, argument, negated in self._order:
            if op is either:
                outcomes[place] = outcomes[argument] or outcomes[following]
            elif op is Op.ACCEPT:
                outcomes[place] = 1
            elif op is Op.LEAVE:
                outcomes[place] = outcomes[following] + 1
            elif op is Op.ENTER:
                outcomes[place] = max(outcomes[following] - 1, 0)
            else:
                if op is Op.AHEAD:
                    holds = bool(outcomes[argument])
                elif op is Op.BEHIND:
                    holds = bool(context.behind >> argument & 1)
                else:
                    holds = at_start if op is Op.START else context.at_end
                outcomes[place] = outcomes[following] if holds != negated else 0
        self._outcomes[key] = outcomes
        return outcomes

    def _follow(self, place: int, outcomes: bytearray, ends: dict[int, int | None]) -> int | None:
        """The CHAR or ACCEPT that the search comes to, or None if it fails.

        `ends` holds that for the places passed before, so that no chain is walked twice.
        """
        passed = []
        end = None
        while outcomes[place]:
            op, following, argument, _ = self._program.code[place]
            if op is Op.CHAR or op is Op.ACCEPT or place in ends:
                end = ends.get(place, place)
                break
            passed.append(place)
            place = argument if op is Op.EITHER and outcomes[argument] else following
        for place in passed:
            ends[place] = end
        return end
