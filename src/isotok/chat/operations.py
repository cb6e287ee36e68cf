"""A template's filters, methods and operators, within its budget and with their provenance."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

from markupsafe import Markup

from isotok.chat.budget import CURRENT, MAX_INTEGER_BITS, REWRITE, left_out, past_limit
from isotok.chat.provenance import (
    TrackedText,
    concat,
    find_trusted,
    infer_provenance,
    provenance_of,
    with_provenance,
)
from isotok.errors import UnsupportedError

# The filters and methods that pad to any width, or take more than linear time.
_LEFT_OUT = {
    *("batch", "center", "encode", "expandtabs", "format_map", "ljust"),
    *("pprint", "rjust", "round", "slice", "striptags", "sum", "to_bytes", "translate", "urlize"),
    *("wordwrap", "zfill"),
}
# These may compare their whole argument at each place in the text.
_SEARCHING = {"strip", "lstrip", "rstrip", "trim", "rfind", "rindex", "rsplit", "rpartition"}
# These carry provenance by themselves, and give a plain `str` only if nothing trusted is left.
_TRACKING = {"lstrip", "removeprefix", "removesuffix", "rstrip", "strip", "trim", "join", "replace"}
# The fields, for `%` and for `str.format`, whose width and precision have two digits at most.
_PLAIN_FIELD = {
    "%": re.compile(r"%(\(\w+\))?[-+ #]?\d{0,2}(\.\d\d?)?[a-zA-Z%]"),
    "format": re.compile(r"\{\{|\{\w*(!\w)?(:[^{}\d]{0,4}\d{0,2},?(\.\d\d?)?[a-zA-Z%]?)?\}"),
}


def _growth(name: str, subject: Any, arguments: Sequence[Any], size: int) -> int:
    """What the operations that are not linear may add or cost. `size` is that of the operands."""
    if name in _LEFT_OUT:
        raise left_out(f"`{name}`")
    if name in _SEARCHING and arguments:
        # Comparing a thousand characters takes about as long as building one in Python.
        return len(str(subject)) * (size - len(str(subject))) // 1000
    if name in ("*", "indent"):
        times = max((n for n in (subject, *arguments) if isinstance(n, int)), default=0)
        if name == "*":
            return size * times
        return (len(str.splitlines(subject)) + 1) * max(times, size - len(subject))
    if name in _PLAIN_FIELD:
        rest, fields = _PLAIN_FIELD[name].subn("", str(subject))
        if ("%" if name == "%" else "{") in rest:
            raise left_out("a format field other than a name with a width below 100")
        return fields * (size - len(str(subject)) + 100)
    return 0


class Operations:
    """`tags` are the control tokens and other tags that the template spells."""

    def __init__(self, tags: Sequence[str]) -> None:
        self._tags = tags

    def run(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Calls a function whose result comes from its arguments alone, and may read them all."""
        budget = CURRENT.get()
        values = [list(v) if isinstance(v, Iterator) else v for v in (*args, *kwargs.values())]
        texts: list[str] = []
        size = sum([budget.read(value, texts) for value in values])

        def call(*values: Any) -> Any:
            budget.allow(_growth(name, values[0], values[1:], size))
            named = dict(zip(kwargs, values[len(args) :], strict=True)) if kwargs else kwargs
            return function(*values[: len(args)], **named)

        result = budget.made(call(*values))
        if not isinstance(result, str) or 1 in provenance_of(result):
            return result
        tracked = [text for text in texts if isinstance(text, TrackedText)]
        if not tracked or (name in _TRACKING and not any(isinstance(v, Markup) for v in values)):
            return result
        result = infer_provenance(result, call, values)
        for tag in self._tags:
            is_lost = tag in result and not any(find_trusted(result, tag))
            if is_lost and any(any(find_trusted(text, tag)) for text in tracked):
                raise UnsupportedError(
                    f"the chat template passes its {tag} through `{name}` together with "
                    f"a message, after which the two cannot be told apart; {REWRITE}"
                )
        return result

    def binary(self, symbol: str, function: Callable[..., Any], left: Any, right: Any) -> Any:
        if symbol == "**" and right > MAX_INTEGER_BITS:
            raise past_limit(f"raises a number to a power above {MAX_INTEGER_BITS}")
        if type(left) is type(right) is int:
            return CURRENT.get().made(function(left, right))
        return self.run(symbol, function, left, right)

    def add(self, *terms: Any) -> Any:
        """A whole chain `a + b + c`, so that a turn's text is put together once."""
        if {str, TrackedText}.issuperset(map(type, terms)):
            return concat(terms)
        return reduce(self._add_two, terms)

    def _add_two(self, left: Any, right: Any) -> Any:
        if type(left) is type(right) and type(left) in (int, list):
            return CURRENT.get().made(left + right)
        if not isinstance(left, str) or not isinstance(right, str):
            return self.binary("+", operator.add, left, right)
        if not isinstance(left, Markup) and not isinstance(right, Markup):
            return concat((left, right))
        # Adding to Markup escapes the other side.
        text = concat([self.run("escape", Markup.escape, side) for side in (left, right)])
        return with_provenance(Markup(str.__str__(text)), provenance_of(text))

    def printed(self, value: Any) -> Any:
        return value if isinstance(value, str) else self.run("string", str, value)
