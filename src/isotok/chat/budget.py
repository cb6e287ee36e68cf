"""What one rendering may spend. Templates come with downloaded models, so none is trusted.

A value is measured when it is made, and none may be large. So whatever reads one needs no check,
and ends soon. The sum of what is made bounds the memory, and the clock bounds the time.
"""

import re
from collections.abc import Iterator, MappingView
from contextvars import ContextVar
from time import monotonic, thread_time
from typing import Any

from jinja2.utils import Namespace

from isotok.errors import UnsupportedError

# A value in a list or dict counts as this many characters, beside its own.
ITEM_CHARS = 16
REWRITE = "rewrite the template, and pass it as chat_template=."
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


class Budget:
    def __init__(self, input_chars: int) -> None:
        self._largest = 4_000_000 + 8 * input_chars
        self._chars_left = 16 * self._largest
        self._seconds_left = 3 + input_chars / 100_000
        self._last_look, self._next_look = thread_time(), monotonic() + 0.1
        # By id. Each collection is kept, so that no other gets its id.
        self._measured: dict[int, tuple[int, Any]] = {}

    def allow(self, chars: int) -> None:
        if chars > self._largest:
            raise past_limit(f"needs over {self._largest:,} characters for one value")

    def spend(self, chars: int) -> bool:
        """True, or it raises, so that it can stand in a loop's condition."""
        self._chars_left -= chars
        # The wall clock is much cheaper to read than the processor's.
        if monotonic() > self._next_look:
            # At most a second at a look, lest a garbage collection end an honest template.
            self._seconds_left -= min(thread_time() - self._last_look, 1)
            self._last_look, self._next_look = thread_time(), monotonic() + 0.1
        if chars > self._largest or self._chars_left < 0 or self._seconds_left <= 0:
            self.allow(chars)
            raise past_limit("runs too long or builds too much text")
        return True

    def refund(self, chars: int) -> None:
        self._chars_left += chars

    def made(self, value: Any) -> Any:
        """Pays for a new value. A generator pays as it goes."""
        if isinstance(value, int):
            if value.bit_length() > 64:
                raise past_limit("uses a number of more than 64 bits")
        elif isinstance(value, Iterator):
            return (item for item in value if self.spend(ITEM_CHARS))
        elif not isinstance(value, (str, Namespace)):
            self.allow(self._size(value))
        self.spend(len(value) if isinstance(value, str) else 0)
        return value

    def foresee(self, name: str, subject: Any, *arguments: Any) -> None:
        """Refuses an operation whose result or work would be far larger than its operands."""
        own, given = self._size(subject), sum(map(self._size, arguments))
        self.allow(own + given)
        if name in _LEFT_OUT:
            raise left_out(f"`{name}`")
        if name in _SEARCHING:
            # Comparing a thousand characters takes about as long as building one in Python.
            self.allow(own * given // 1000)
        elif name in ("*", "**", "indent"):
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

    def _size(self, value: Any) -> int:
        """About its printed length. A list that holds another twice counts it twice."""
        if isinstance(value, (str, range)):
            return len(value) * (1 if isinstance(value, str) else ITEM_CHARS)
        if not isinstance(value, (list, tuple, dict, set, MappingView)):
            return 0 if isinstance(value, int) else len(repr(value))
        if id(value) not in self._measured:
            items: Any = [*value, *value.values()] if isinstance(value, dict) else value
            self.spend((len(items) + 8) * ITEM_CHARS)
            sizes = [self._size(item) for item in items if not isinstance(item, Namespace)]
            self._measured[id(value)] = len(items) * ITEM_CHARS + sum(sizes), value
        return self._measured[id(value)][0]


CURRENT: ContextVar[Budget] = ContextVar("budget")


def past_limit(deed: str) -> UnsupportedError:
    return UnsupportedError(f"the chat template {deed}, which is past isotok's limit; {REWRITE}")


def left_out(feature: str) -> UnsupportedError:
    return UnsupportedError(f"the chat template uses {feature}, which isotok leaves out; {REWRITE}")
