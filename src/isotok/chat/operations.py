"""The operations of a template, within its budget and with the marks carried along."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, wraps
from typing import Any

from jinja2.filters import make_attrgetter
from markupsafe import Markup

from isotok.chat import marked
from isotok.chat.budget import CURRENT, ITEM_CHARS, check_bits
from isotok.chat.growth import growth
from isotok.errors import UnsupportedError

# These pick values out of their input without reading them.
_PICKING = {"attr", "count", "d", "default", "first", "last", "length", "random"}
# These go through their input without reading the values in it.
_ITERATING = {"items", "list", "map", "reject", "rejectattr", "reverse", "select", "selectattr"}
# `Marked` keeps its marks through these by itself.
_SLICING = {"lstrip", "removeprefix", "removesuffix", "rstrip", "strip", "trim", "join", "replace"}


class Operations:
    """`controls` are the control tokens that the template spells."""

    def __init__(self, controls: Sequence[str]) -> None:
        self._controls = controls

    def run(
        self, name: str, function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        """Calls a filter, or a method with its receiver as the first of `args`."""
        budget = CURRENT.get()
        budget.step()
        args = [list(arg) if isinstance(arg, Iterator) else arg for arg in args]
        values = [*args, *kwargs.values()]
        own_texts: list[str] = []
        size = sum([budget.read(value, own_texts) for value in values])
        budget.allow(growth(name, values[0], values[1:], size))
        result = budget.made(function(*args, **kwargs))
        if not own_texts or not isinstance(result, str) or 1 in marked.mask_of(result):
            return result
        if name in _SLICING and not any(isinstance(value, Markup) for value in values):
            return result

        def again(*blanked: Any) -> Any:
            named = dict(zip(kwargs, blanked[len(args) :], strict=True))
            return function(*blanked[: len(args)], **named)

        budget.step(len(result) // 16)
        result = marked.infer_marks(result, again, values)
        self._check_nothing_lost(name, own_texts, result)
        return result

    def _check_nothing_lost(self, name: str, own_texts: list[str], result: str) -> None:
        for token in self._controls:
            is_lost = token in result and not any(marked.find_own(result, token))
            if is_lost and any(any(marked.find_own(text, token)) for text in own_texts):
                raise UnsupportedError(
                    f"the chat template passes its {token} through `{name}` together with a "
                    "message, after which the two cannot be told apart; rewrite that line, and "
                    "pass the template as chat_template=."
                )

    def filter(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        if name in _PICKING:
            return function
        # Jinja hands some filters its context first, and `wraps` keeps their asking for it.
        leading = int(hasattr(function, "jinja_pass_arg"))

        @wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            if name in _ITERATING:
                budget = CURRENT.get()
                budget.step(1 + operator.length_hint(args[leading]) // 4)
                for option in (*args[leading + 1 :], *kwargs.values()):
                    budget.read(option)
                return budget.made(function(*args, **kwargs))
            call: Callable[..., Any] = partial(function, *args[:leading])
            if name == "join":
                call = partial(self._join_filter, args[0].environment)
            elif name == "replace":
                call = _replace_filter
            return self.run(name, call, args[leading:], kwargs)

        return guarded

    def _join_filter(self, environment: Any, value: Any, d: Any = "", attribute: Any = None) -> str:
        if attribute is not None:
            value = map(make_attrgetter(environment, attribute), value)
        return marked.join(self.printed(d), list(map(self.printed, value)))

    def binary(self, symbol: str, function: Callable[..., Any], left: Any, right: Any) -> Any:
        budget = CURRENT.get()
        if symbol == "+" and isinstance(left, str) and isinstance(right, str):
            if isinstance(left, Markup) or isinstance(right, Markup):
                return self._add_markup(left, right)
            budget.spend(len(left) + len(right))
            return marked.mark(left + right, marked.mask_of(left) + marked.mask_of(right))
        if symbol == "%" and isinstance(left, str | bytes):
            return self.run("format", function, [left, right], {})
        if symbol == "**" and isinstance(left, int) and isinstance(right, int):
            check_bits((abs(left).bit_length() - 1) * right)
        if symbol == "*":
            for items, times in ((left, right), (right, left)):
                if isinstance(items, str | bytes | list | tuple) and isinstance(times, int):
                    budget.allow(len(items) * times * (1 if isinstance(items, str) else ITEM_CHARS))
                    if isinstance(items, marked.Marked):
                        return budget.made(
                            marked.mark(items * times, marked.mask_of(items) * times)
                        )
        return budget.made(function(left, right))

    def _add_markup(self, left: str, right: str) -> str:
        """Adding to Markup escapes the other side."""
        sides = [self.run("escape", Markup.escape, [side], {}) for side in (left, right)]
        joined = self.concat(sides)
        return marked.mark(Markup(str.__str__(joined)), marked.mask_of(joined))

    def printed(self, value: Any) -> Any:
        return value if isinstance(value, str) else self.run("string", str, [value], {})

    @staticmethod
    def concat(parts: Iterable[str]) -> str:
        return marked.concat(list(parts))

    def tilde(self, *values: Any) -> str:
        return self.concat(map(self.printed, values))


def _replace_filter(s: Any, old: Any, new: Any, count: int | None = None) -> str:
    return marked.replace(str(s), str(old), str(new), count)
