"""What one rendering may spend. Templates come with downloaded models, so none is trusted.

A value is measured when it is made, and none may be large. So whatever reads one needs no check,
and ends soon. The sum of what is made bounds the memory, and the clock bounds the time.
"""

import re
import weakref
from collections.abc import Iterator, MappingView
from contextvars import ContextVar
from time import thread_time
from typing import Any, NoReturn

from jinja2.utils import Namespace

from isotok._native import ITEM_CHARS, Meter, survey
from isotok.errors import UnsupportedError

REWRITE = "rewrite the template, and pass it as chat_template=."
# Up to this size a value is walked again each time that it is read, and no search in it is slow.
SMALL_VALUE = 60_000
# Up to this size a new collection pays for all that it holds, which spares a record of it.
_TINY_VALUE = 2_000
# The filters and methods that pad to any width, or take more than linear time.
_LEFT_OUT = {
    *("batch", "center", "encode", "expandtabs", "format_map", "ljust", "pprint", "rjust", "round"),
    *("slice", "striptags", "sum", "to_bytes", "translate", "urlize", "wordwrap", "zfill"),
}
# These may compare their whole argument at each place in the text.
_SEARCHING = {"strip", "lstrip", "rstrip", "trim", "rfind", "rindex", "rsplit", "rpartition"}
# The fields, for `%` and for `str.format`, whose width and precision have two digits at most.
_PLAIN_FIELD = {
    "%": re.compile(r"%(\(\w+\))?[-+ #]?\d{0,2}(\.\d\d?)?[a-zA-Z%]"),
    "format": re.compile(r"\{\{|\{\w*(!\w)?(:[^{}\d]{0,4}\d{0,2},?(\.\d\d?)?[a-zA-Z%]?)?\}"),
}
_REPEATING = {"*", "**", "indent"}
# Any other operation is harmless on small values.
FORESEEN = {*_LEFT_OUT, *_REPEATING, *_PLAIN_FIELD}


class Budget(Meter):
    """The meter counts, and calls the methods here for what is rare."""

    def __init__(self, input_chars: int) -> None:
        largest = 4_000_000 + 8 * input_chars
        Meter.__init__(self, largest, 16 * largest)
        self._seconds_left = 3 + input_chars / 100_000
        self._last_look: float | None = None
        # By id. Each collection is kept, so that no other gets its id.
        self._measured: dict[int, tuple[int, Any]] = {}

    def allow(self, chars: int) -> None:
        if chars > self.largest:
            raise past_limit(f"needs over {self.largest:,} characters for one value")

    def refuse(self, chars: int) -> NoReturn:
        self.allow(chars)
        raise past_limit("runs too long or builds too much text")

    def look_at_clock(self) -> None:
        """Due ten times a second. The processor's clock is too slow to read for a short chat."""
        now = thread_time()
        if self._last_look is not None:
            # At most a second at a look, lest a garbage collection end an honest template.
            self._seconds_left -= min(now - self._last_look, 1)
        self._last_look = now
        if self._seconds_left <= 0:
            self.refuse(0)

    def refund_when_freed(self, text: str) -> None:
        """Some templates add each turn to one string, whose old copies would use up the budget."""
        # The budget may hold the text, so the finaliser must not hold the budget.
        weakref.finalize(text, _refund, weakref.ref(self), len(text))

    def measured(self, value: Any) -> Any:
        """For `made`, which pays for a new value. A generator pays as it goes."""
        if isinstance(value, int):
            if value.bit_length() > 64:
                raise past_limit("uses a number of more than 64 bits")
        elif found := survey(value, _TINY_VALUE):
            self.spend(found[0] + 8 * ITEM_CHARS)
        elif isinstance(value, Iterator):
            return (item for item in value if self.spend(ITEM_CHARS))
        elif not isinstance(value, Namespace):
            self.allow(self._size(value, is_new=True))
        return value

    def made_from(self, subject: Any, result: Any) -> Any:
        # The parts of a text are copies of it.
        if isinstance(result, (list, tuple)):
            self.read(subject)
        return self.made(result)

    def sliced(self, part: Any) -> Any:
        self.spend(len(part))
        return part

    def foresee(self, name: str, subject: Any, *arguments: Any) -> None:
        """Refuses an operation whose result or work would be far larger than its operands."""
        own, given = self._size(subject), sum(map(self._size, arguments))
        self.allow(own + given)
        if name in _LEFT_OUT:
            raise left_out(f"`{name}`")
        if name in _SEARCHING:
            # Comparing a thousand characters takes about as long as building one in Python.
            self.allow(own * given // 1000)
        elif name in _REPEATING:
            times = max((n for n in (subject, *arguments) if isinstance(n, int)), default=0)
            if name == "**" and arguments[0] > 64:
                raise past_limit("raises a number to a power above 64")
            lines = name == "indent" and len(str.splitlines(subject)) + 1
            self.allow(lines * max(times, given) if lines else (own + given) * times)
        elif name in _PLAIN_FIELD:
            rest, fields = _PLAIN_FIELD[name].subn("", str(subject))
            if ("%" if name == "%" else "{") in rest:
                raise left_out("a format field other than a name with a width below 100")
            self.allow(fields * (given + 100))

    def _size(self, value: Any, is_new: bool = False) -> int:
        """About its printed length. A list that holds another twice counts it twice."""
        if isinstance(value, (str, range)):
            return len(value) * (1 if isinstance(value, str) else ITEM_CHARS)
        # What exists is paid for, and needs no record.
        if not is_new and id(value) not in self._measured and (found := survey(value, SMALL_VALUE)):
            return found[0]
        if not isinstance(value, (list, tuple, dict, set, MappingView)):
            return 0 if isinstance(value, int) else len(repr(value))
        if id(value) not in self._measured:
            items: Any = [*value, *value.values()] if isinstance(value, dict) else value
            self.spend((len(items) + 8) * ITEM_CHARS)
            sizes = [self._size(item, is_new) for item in items if not isinstance(item, Namespace)]
            self._measured[id(value)] = len(items) * ITEM_CHARS + sum(sizes), value
        return self._measured[id(value)][0]


CURRENT: ContextVar[Budget] = ContextVar("budget")


def _refund(reference: weakref.ref[Budget], chars: int) -> None:
    if budget := reference():
        budget.chars_left += chars


def past_limit(deed: str) -> UnsupportedError:
    return UnsupportedError(f"the chat template {deed}, which is past isotok's limit; {REWRITE}")


def left_out(feature: str) -> UnsupportedError:
    return UnsupportedError(f"the chat template uses {feature}, which isotok leaves out; {REWRITE}")
