"""What one rendering may spend. Templates come with downloaded models, so none is trusted."""

from collections.abc import Iterable, Iterator, MappingView
from contextvars import ContextVar
from time import monotonic, thread_time
from typing import Any

from jinja2.utils import Namespace

from isotok.errors import UnsupportedError

MAX_INTEGER_BITS = 16_384
# Each limit is its base plus an allowance for the size of the conversation.
BASE_CHARS = 4_000_000
CHARS_PER_INPUT_CHAR = 8
TOTAL_PER_LARGEST = 16
BASE_STEPS = 1_000_000
STEPS_PER_INPUT_CHAR = 4
BASE_SECONDS = 3
INPUT_CHARS_PER_SECOND = 100_000
# A value in a list or dict counts as this many characters, beside its own.
ITEM_CHARS = 16
_CHARS_READ_PER_STEP = 256


class Budget:
    def __init__(self, input_chars: int, input_sizes: dict[int, int]) -> None:
        """`input_sizes` has the size of the caller's lists and dicts, by their `id`."""
        self.largest = BASE_CHARS + CHARS_PER_INPUT_CHAR * input_chars
        self._max_total = self._total = TOTAL_PER_LARGEST * self.largest
        self._max_steps = self._steps = BASE_STEPS + STEPS_PER_INPUT_CHAR * input_chars
        self._max_seconds = self._seconds = BASE_SECONDS + input_chars // INPUT_CHARS_PER_SECOND
        self._second_began, self._next_look = thread_time(), monotonic() + 1
        self._input_sizes = input_sizes

    def step(self, count: int = 1) -> None:
        self._steps -= count
        if self._steps < 0:
            raise refusal(f"takes more than {self._max_steps:,} steps")
        # The wall clock is much cheaper to read than the processor's, and never behind it.
        if monotonic() > self._next_look:
            self._count_time()

    def _count_time(self) -> None:
        """Ends a template whose steps are dearer than they are priced, such as long divisions."""
        used = thread_time() - self._second_began
        if used >= 1:
            # One second however long it was, lest a garbage collection end an honest template.
            self._seconds -= 1
            self._second_began, used = thread_time(), 0
        if self._seconds <= 0:
            raise refusal(f"takes more than {self._max_seconds:,} seconds of processor time")
        self._next_look = monotonic() + 1 - used

    def allow(self, chars: int) -> None:
        """Called before an operation whose result may be that large."""
        if chars > self.largest:
            raise refusal(f"needs over {self.largest:,} characters of memory or work for one value")

    def spend(self, chars: int) -> None:
        self.allow(chars)
        self._total -= chars
        if self._total < 0:
            raise refusal(f"builds more than {self._max_total:,} characters in all")

    def pieces(self, count: int) -> None:
        """Called before a text is taken apart into that many strings."""
        self.allow(count * ITEM_CHARS)
        self.step(count * 2)

    def made(self, value: Any) -> Any:
        """Pays for a new value. A generator pays as it goes."""
        if isinstance(value, str | bytes):
            self.spend(len(value))
        elif isinstance(value, list | tuple | dict | set):
            self.spend(len(value) * ITEM_CHARS)
        elif isinstance(value, int):
            check_bits(value.bit_length())
            self.spend(value.bit_length() // 8)
        elif isinstance(value, Iterator):
            return self.metered(value)
        return value

    def read(self, value: Any, own_texts: list[str] | None = None) -> int:
        """Pays for going through a value, and gives its size. Collects the marked strings in it."""
        size = self._size(value, [] if own_texts is None else own_texts)
        self.step(size // _CHARS_READ_PER_STEP)
        return size

    def metered(self, items: Iterable[Any]) -> Iterator[Any]:
        """`items` at a step each, so that whatever consumes them can be stopped."""
        for item in items:
            self.step()
            yield item

    def _size(self, value: Any, own_texts: list[str]) -> int:
        if isinstance(value, str | bytes):
            if isinstance(value, str) and type(value) is not str:
                own_texts.append(value)
            return len(value)
        if known := self._input_sizes.get(id(value)):
            return known
        if isinstance(value, int):
            return value.bit_length() // 3
        if isinstance(value, range):
            self.step(len(value) // ITEM_CHARS)
            return len(value) * ITEM_CHARS
        if isinstance(value, Namespace):
            value = object.__getattribute__(value, "_Namespace__attrs")
        if isinstance(value, dict):
            value = [*value, *value.values()]
        elif not isinstance(value, list | tuple | set | MappingView):
            return 0
        # A list may hold one value many times over, so the walk itself has to be bounded.
        self.step(len(value))
        size = 0
        for item in value:
            size += ITEM_CHARS + self._size(item, own_texts)
            self.allow(size)
        return size


CURRENT: ContextVar[Budget] = ContextVar("budget")


def refusal(deed: str) -> UnsupportedError:
    return UnsupportedError(
        f"the chat template {deed}, which is past isotok's limit; check the template, or pass "
        "another as chat_template=."
    )


def check_bits(bits: int) -> None:
    if bits > MAX_INTEGER_BITS:
        raise refusal(f"computes a number of more than {MAX_INTEGER_BITS:,} bits")
