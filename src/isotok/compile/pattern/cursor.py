"""A reading position in a regex, and errors that point at it."""

from isotok.errors import FormatError, UnsupportedError
from isotok.spec import Pattern

DIGITS = "0123456789"
HEX_DIGITS = DIGITS + "abcdefABCDEF"
LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

MAX_DEPTH = 40
MAX_RANGES = 200_000
_QUOTED = 24


class Cursor:
    def __init__(self, pattern: Pattern) -> None:
        self.source = pattern.source
        # Whose characters a property stands for, and whose syntax and other classes apply.
        self.properties = pattern.dialect
        self.dialect = "oniguruma" if pattern.dialect == "llama.cpp" else pattern.dialect
        self.oniguruma = self.dialect == "oniguruma"
        self.at = 0
        self._depth = 0
        self._ranges = 0

    @property
    def done(self) -> bool:
        return self.at == len(self.source)

    def sees(self, *texts: str) -> bool:
        return self.source.startswith(texts, self.at)

    def take(self, *texts: str) -> str:
        """Passes the first of `texts` that comes next and returns it, or returns nothing."""
        for text in texts:
            if self.source.startswith(text, self.at):
                self.at += len(text)
                return text
        return ""

    def take_while(self, allowed: str, limit: int | None = None) -> str:
        start = self.at
        while not self.done and self.source[self.at] in allowed and self.at - start != limit:
            self.at += 1
        return self.source[start : self.at]

    def take_char(self, construct: str, start: int) -> str:
        """The next character of the `construct` that began at `start`."""
        if self.done:
            raise self.malformed(f"an unfinished {construct}", start)
        self.at += 1
        return self.source[self.at - 1]

    def take_until(self, closer: str, construct: str, start: int) -> str:
        """The text up to `closer`, which is passed too."""
        end = self.source.find(closer, self.at)
        if end < 0:
            raise self.malformed(f"an unfinished {construct}", start)
        text, self.at = self.source[self.at : end], end + len(closer)
        return text

    def descend(self, start: int) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.unsupported(f"nesting more than {MAX_DEPTH} deep", start)

    def ascend(self) -> None:
        self._depth -= 1

    def count_ranges(self, ranges: int, start: int) -> None:
        """Combining classes takes time by their ranges, which a pattern's length does not show."""
        self._ranges += ranges
        if self._ranges > MAX_RANGES:
            raise self.unsupported(f"classes that add up to more than {MAX_RANGES:,} ranges", start)

    def malformed(self, what: str, start: int) -> FormatError:
        return FormatError(f"{self._locate(what, start)}; correct the pattern.")

    def unsupported(self, what: str, start: int) -> UnsupportedError:
        return UnsupportedError(
            f"{self._locate(what, start)}, which isotok does not support; rewrite that part."
        )

    def _locate(self, what: str, start: int) -> str:
        quoted = self.source[start : start + _QUOTED]
        return f"The {self.dialect} regex has {what} at position {start} ({quoted!r})"
