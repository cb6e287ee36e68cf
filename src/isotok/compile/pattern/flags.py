"""What a pattern's matches mean: where pieces start, and what is dropped or replaced."""

from dataclasses import dataclass

from isotok.spec import Behavior

# The flags of native/base/types.hpp.
CUT, DROP, EMPTY_BEFORE, EMPTY_AFTER, IMPOSSIBLE = 1, 2, 4, 8, 128


@dataclass(frozen=True)
class Flagging:
    """Flags one character. Removing the matches of " " flags "a b" as CUT, CUT | DROP, CUT."""

    behavior: Behavior = "Removed"
    invert: bool = False
    for_replacing: bool = False

    def inside(self) -> int:
        return self._drop(is_match=True)

    def match_start(self, after_match: bool) -> int:
        return self._cut(after_match, True) | self._drop(is_match=True)

    def outside(self, after_match: bool, after_empty: bool, before_empty_end: bool) -> int:
        if self.for_replacing:
            return CUT | EMPTY_BEFORE * after_empty | EMPTY_AFTER * before_empty_end
        cut = self._cut(True, False) if after_match or after_empty else 0
        if after_empty:
            cut |= self._cut(False, True)
        return cut | self._drop(is_match=False)

    def _drop(self, is_match: bool) -> int:
        return DROP * (self.behavior == "Removed" and is_match != self.invert)

    def _cut(self, left_is_match: bool, right_is_match: bool) -> int:
        left, right = left_is_match != self.invert, right_is_match != self.invert
        match self.behavior:
            case "Contiguous":
                joined = left == right
            case "MergedWithPrevious":
                joined = right and not left
            case "MergedWithNext":
                joined = left and not right
            case _:
                joined = False
        return 0 if joined else CUT
