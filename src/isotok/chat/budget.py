"""What one rendering may spend. Templates come with downloaded models, so none is trusted.

No value may be large, and each operation is about linear in its values, so each one ends soon.
Between operations, a count of characters bounds the memory, and the clock bounds the time.
"""

from collections.abc import Iterable, Iterator, MappingView
from contextvars import ContextVar
from time import monotonic, thread_time
from types import MappingProxyType
from typing import Any

from jinja2.utils import Namespace

from isotok.errors import UnsupportedError

# A value in a list or dict counts as this many characters, beside its own.
ITEM_CHARS = 16
MAX_INTEGER_BITS = 64
_LOOK_SECONDS = 0.1
_COLLECTIONS = (list, tuple, set, range, MappingView)


class Budget:
    def __init__(self, input_chars: int) -> None:
        self._largest = 4_000_000 + 8 * input_chars
        self.chars_left = 16 * self._largest
        self._seconds_left = 3 + input_chars / 100_000
        self._last_look, self._next_look = thread_time(), monotonic() + _LOOK_SECONDS

    def allow(self, chars: int) -> None:
        """Called before an operation whose result may be that large."""
        if chars > self._largest:
            raise past_limit(f"needs over {self._largest:,} characters for one value")

    def spend(self, chars: int) -> None:
        self.allow(chars)
        self.chars_left -= chars
        # The wall clock is much cheaper to read than the processor's.
        if monotonic() > self._next_look:
            # At most a second at a look, lest a garbage collection end an honest template.
            self._seconds_left -= min(thread_time() - self._last_look, 1)
            self._last_look, self._next_look = thread_time(), monotonic() + _LOOK_SECONDS
        if self.chars_left < 0 or self._seconds_left <= 0:
            raise past_limit("runs too long or builds too much text")

    def made(self, value: Any) -> Any:
        """Pays for a new value. A generator pays as it goes."""
        if isinstance(value, int):
            if value.bit_length() > MAX_INTEGER_BITS:
                raise past_limit(f"uses a number of more than {MAX_INTEGER_BITS} bits")
        elif isinstance(value, str):
            self.spend(len(value))
        elif isinstance(value, (list, tuple, dict, set)):
            self.spend(len(value) * ITEM_CHARS)
        elif isinstance(value, Iterator):
            return self._metered(value)
        return value

    def read(self, value: Any, texts: list[str] | None = None) -> int:
        """Pays for going through all of a value, and gives its size. Its strings go to `texts`.

        A list may hold another many times over, so it can be cheap to make and endless to print.
        """
        size = self._size(value, [] if texts is None else texts)
        self.allow(size)
        self.spend(size // 8)
        return size

    def _metered(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self.spend(ITEM_CHARS)
            yield item

    def _size(self, value: Any, texts: list[str]) -> int:
        if isinstance(value, str):
            texts.append(value)
            return len(value)
        if value is None or isinstance(value, int):
            return (value or 0).bit_length() // 32
        if isinstance(value, (dict, MappingProxyType)):
            value = [*value, *value.values()]
        elif isinstance(value, Namespace):
            raise left_out("a whole namespace as a value")
        elif not isinstance(value, _COLLECTIONS):
            return len(repr(value))
        size = 0
        for item in value:
            size += ITEM_CHARS + self._size(item, texts)
            if size > self._largest:
                break
        return size


class Deposit:
    """What was spent on a value, which comes back when that value drops this object."""

    def __init__(self, budget: Budget, chars: int) -> None:
        self._budget, self._chars = budget, chars

    def __del__(self) -> None:
        self._budget.chars_left += self._chars


CURRENT: ContextVar[Budget] = ContextVar("budget")
REWRITE = "rewrite the template, and pass it as chat_template=."


def past_limit(deed: str) -> UnsupportedError:
    return UnsupportedError(f"the chat template {deed}, which is past isotok's limit; {REWRITE}")


def left_out(feature: str) -> UnsupportedError:
    return UnsupportedError(f"the chat template uses {feature}, which isotok leaves out; {REWRITE}")
