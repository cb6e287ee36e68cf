"""A template's filters, methods and operators, within its budget and with their provenance."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

from markupsafe import Markup

from isotok._native import survey
from isotok.chat.budget import CURRENT, FORESEEN, REWRITE, SMALL_VALUE
from isotok.chat.provenance import (
    TRUSTED,
    TrackedText,
    concat,
    find_trusted,
    has_provenance,
    infer_provenance,
    provenance_of,
    tracked_texts,
    with_origin,
    with_provenance,
)
from isotok.errors import UnsupportedError

# These carry provenance by themselves, and give a plain `str` only if nothing trusted is left.
_TRACKING = {"lstrip", "removeprefix", "removesuffix", "rstrip", "strip", "trim", "join", "replace"}


class Operations:
    """`tags` are the control tokens and other tags that the template spells."""

    def __init__(self, tags: Sequence[str]) -> None:
        self._tags = tags

    def run(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Calls a function whose result comes from its arguments alone."""
        budget = CURRENT.get()
        size_and_tracking = survey((args, kwargs), SMALL_VALUE)
        is_small = size_and_tracking and name not in FORESEEN
        values = [*args, *kwargs.values()]
        if not is_small:
            values = [list(value) if isinstance(value, Iterator) else value for value in values]

        def call(*values: Any) -> Any:
            budget.foresee(name, *values)
            named = dict(zip(kwargs, values[len(args) :], strict=True)) if kwargs else kwargs
            return function(*values[: len(args)], **named)

        result = budget.made_from(args[0], function(*args, **kwargs) if is_small else call(*values))
        is_plain = size_and_tracking and not size_and_tracking[1]
        if is_plain or not isinstance(result, str) or has_provenance(result):
            return result
        # Templates ask for `role | lower` again and again.
        if name in ("lower", "upper") and type(args[0]) is TrackedText and result == args[0]:
            return args[0]
        if name in _TRACKING and not any(isinstance(value, Markup) for value in values):
            return result
        tracked = tracked_texts(values)
        operand_bytes = set(b"".join(map(provenance_of, tracked)))
        if any(byte & TRUSTED for byte in operand_bytes):
            result = infer_provenance(result, call, values)
            for tag in self._tags:
                is_lost = tag in result and not any(find_trusted(result, tag))
                if is_lost and any(any(find_trusted(text, tag)) for text in tracked):
                    raise UnsupportedError(
                        f"the chat template passes its {tag} through `{name}` together with "
                        f"a message, after which the two cannot be told apart; {REWRITE}"
                    )
        return with_origin(result, operand_bytes) if tracked else result

    def add(self, *terms: Any) -> Any:
        return reduce(self._add_two, terms)

    def _add_two(self, left: Any, right: Any) -> Any:
        if not isinstance(left, str) or not isinstance(right, str):
            return self.run("+", operator.add, left, right)
        if not isinstance(left, Markup) and not isinstance(right, Markup):
            return concat((left, right))
        # Adding to Markup escapes the other side.
        text = concat([self.run("escape", Markup.escape, side) for side in (left, right)])
        return with_provenance(Markup(str.__str__(text)), provenance_of(text))

    def printed(self, value: Any) -> Any:
        return value if isinstance(value, str) else self.run("string", str, value)
