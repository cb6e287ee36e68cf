"""Groups the code points that some character sets cannot tell apart.

The sets [a-z] and [aeiou] make three classes: the vowels, the other letters, and all the rest.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable

from isotok.unicode.charset import CODE_POINTS, CharSet

# A class and the flag of a piece's start share one byte.
MOST_CLASSES = 128


class Classes:
    """Class 0 holds the characters that are in none of the sets."""

    def __init__(self, sets: Iterable[CharSet]) -> None:
        self._bits = {chars: 1 << number for number, chars in enumerate(dict.fromkeys(sets))}
        flips: defaultdict[int, int] = defaultdict(int, {CODE_POINTS: 0})
        for chars, bit in self._bits.items():
            for point in chars:
                flips[point] |= bit
        self._numbers = {0: 0}
        # (first, past the last, twice the class), as the native splitter takes them.
        self.ranges: list[tuple[int, int, int]] = []
        members = start = 0
        for point in sorted(flips):
            if members:
                number = self._numbers.setdefault(members, len(self._numbers))
                self.ranges.append((start, point, 2 * number))
            members ^= flips[point]
            start = point

    def __len__(self) -> int:
        return len(self._numbers)

    def of(self, code_point: int) -> int:
        before = bisect(self.ranges, code_point, key=lambda span: span[0])
        _, stop, symbol = self.ranges[before - 1] if before else (0, 0, 0)
        return symbol // 2 if code_point < stop else 0

    def cover_everything(self) -> bool:
        return sum(stop - start for start, stop, _ in self.ranges) == CODE_POINTS

    def within(self, chars: CharSet) -> list[int]:
        """The classes that make up one of the sets."""
        bit = self._bits[chars]
        return [number for members, number in self._numbers.items() if members & bit]
