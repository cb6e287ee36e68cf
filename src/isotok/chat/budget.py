"""What one rendering may spend. Templates come with downloaded models, so none is trusted."""

import re
from collections.abc import Iterable, Iterator, MappingView, Sized
from contextvars import ContextVar
from typing import Any

from jinja2.utils import Namespace

from isotok.errors import UnsupportedError

MAX_TEMPLATE_CHARS = 250_000
MAX_INTEGER_BITS = 16_384
# Each limit is its base plus an allowance for the size of the conversation.
BASE_CHARS = 4_000_000
CHARS_PER_INPUT_CHAR = 8
TOTAL_PER_LARGEST = 16
BASE_STEPS = 1_000_000
STEPS_PER_INPUT_CHAR = 4
# A value in a list or dict counts as this many characters, beside its own.
ITEM_CHARS = 16
_CHARS_READ_PER_STEP = 256


class Budget:
    def __init__(self, input_chars: int, input_sizes: dict[int, int]) -> None:
        """`input_sizes` has the size of the caller's lists and dicts, by their `id`."""
        self.largest = BASE_CHARS + CHARS_PER_INPUT_CHAR * input_chars
        self._max_total = self._total = TOTAL_PER_LARGEST * self.largest
        self._max_steps = self._steps = BASE_STEPS + STEPS_PER_INPUT_CHAR * input_chars
        self._input_sizes = input_sizes

    def step(self, count: int = 1) -> None:
        self._steps -= count
        if self._steps < 0:
            raise refusal(f"takes more than {self._max_steps:,} steps")

    def allow(self, chars: int) -> None:
        """Called before an operation whose result may be that large."""
        if chars > self.largest:
            raise refusal(f"builds a value of more than {self.largest:,} characters")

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
        elif isinstance(value, list | tuple | dict):
            self.spend(len(value) * ITEM_CHARS)
        elif isinstance(value, int):
            check_bits(value.bit_length())
        elif isinstance(value, Iterator):
            return self._metered(value)
        return value

    def read(self, value: Any, own_texts: list[str] | None = None) -> int:
        """Pays for going through a value, and gives its size. Collects the marked strings in it."""
        size = self._size(value, [] if own_texts is None else own_texts)
        self.step(size // _CHARS_READ_PER_STEP)
        return size

    def _metered(self, items: Iterable[Any]) -> Iterator[Any]:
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


def growth(name: str, subject: Any, arguments: list[Any], size: int) -> int:
    """An upper bound, in characters, on what one call of a filter or method adds or costs.

    It is 0 for those whose result and time are within a small multiple of their input, `size`.
    """
    if name not in _GROWING:
        return 0
    widest = max(map(_extent, arguments), default=0)
    if name in _PADDING:
        return widest * _PADDING[name]
    if name in _SEARCHING:
        return size * widest // 1024
    if name == "sum":
        return size * _extent(subject) // 1024
    if name == "pprint":
        return size * 64
    text = subject.decode("latin-1") if isinstance(subject, bytes) else str(subject)
    if name == "format":
        return _formatted_size(text, size - len(text))
    if name == "indent":
        return (len(str.splitlines(text)) + 1) * widest
    if name == "expandtabs":
        return text.count("\t") * widest
    if name == "replace" and type(subject) is not bytes and not hasattr(subject, "__html__"):
        return 0  # `marked.replace` counts exactly.
    return (len(text) + 1) * size if name == "translate" else len(text) * widest


_PADDING = {
    **dict.fromkeys(("center", "ljust", "rjust", "zfill", "to_bytes"), 1),
    **dict.fromkeys(("batch", "slice"), ITEM_CHARS),
    "round": 1024,
}
_SEARCHING = {"strip", "lstrip", "rstrip", "trim", "rfind", "rindex", "rsplit", "rpartition"}
_GROWING = {
    *_PADDING,
    *_SEARCHING,
    *("expandtabs", "format", "indent", "pprint", "replace", "sum", "translate"),
    *("urlize", "wordwrap"),
}
# A field of either kind of format string, with the part where its width and precision stand.
_FIELD = re.compile(r"%(?:\([^()]*\))?([-+ #\d.*(]*)|\{[^{}:]*:?([^{}]*\{?)")


def _extent(value: Any) -> int:
    if isinstance(value, int):
        return abs(value)
    return len(value) if isinstance(value, Sized) else 0


def _formatted_size(pattern: str, argument_size: int) -> int:
    size = 0
    for field in _FIELD.finditer(pattern):
        layout = field[1] or field[2] or ""
        if (
            "*" in (field[1] or "")
            or "(" in (field[1] or "")
            or (layout[-1:] == "{" and ":" in field[0])
        ):
            raise refusal("formats text to a computed width")
        size += argument_size + sum(int(width[:12]) for width in re.findall(r"[1-9]\d*", layout))
    return size
