"""Jinja's immutable sandbox with transformers' settings, rewired to `Operations`."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any

from jinja2 import Template, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.filters import make_attrgetter
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from markupsafe import Markup

from isotok.chat.budget import CURRENT, ITEM_CHARS, left_out
from isotok.chat.functions import GLOBALS, tojson
from isotok.chat.operations import Operations
from isotok.chat.provenance import TrackedText, concat, join, replace
from isotok.chat.rewriting import FILTERS, Rewriter

# These filters pick from their input, and these tests look at its type, without reading it.
_PICKING = {"attr", "count", "d", "default", "first", "last", "length"}
_TYPE_TESTS = {
    *("boolean", "callable", "defined", "false", "float", "integer", "iterable", "mapping"),
    *("none", "number", "sameas", "sequence", "string", "true", "undefined"),
}
# These filters hand on the items of their input without reading them.
_ITERATING = {"items", "list", "map", "reject", "rejectattr", "reverse", "select", "selectattr"}
_DICT_ATTRIBUTES = frozenset(dir(dict))
_ITEMS_PER_CALL = 16


class _Generation(Extension):
    """`{% generation %}` encloses what a model is trained on, and renders as its body."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.Scope(body, lineno=line)


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment of one template, whose trusted constants it holds as attributes."""

    intercepted_binops = frozenset(("-", "*", "**", "%"))

    def __init__(self) -> None:
        # Folding constants would run a part of the template before it has a budget.
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[_Generation, loopcontrols],
            optimized=False,
        )

    def build(self, tree: nodes.Template, tags: Sequence[str]) -> Template:
        self.operations = operations = Operations(tags)
        self.concat = concat  # type: ignore[method-assign]
        self.finalize = operations.printed
        self.filters |= {"join": self._join, "replace": _replace, "tojson": tojson}
        self.filters |= {
            name: self._guarded(name, f) for name, f in self.filters.items() if name not in _PICKING
        }
        self.filters |= FILTERS
        self.filters["#add"] = operations.add
        self.filters["#concat"] = lambda *parts: concat(map(operations.printed, parts))
        self.tests |= {
            name: self._guarded(name, f)
            for name, f in self.tests.items()
            if name not in _TYPE_TESTS
        }
        # On a string, `%` formats.
        remainder = partial(operations.binary, "%", operator.mod)
        self.tests["divisibleby"] = lambda value, num: remainder(value, num) == 0
        self.tests["even"] = lambda value: remainder(value, 2) == 0
        self.tests["odd"] = lambda value: remainder(value, 2) == 1
        self.globals |= GLOBALS
        return self.from_string(Rewriter(self).visit(tree).set_environment(self))

    def make_globals(self, d: Any) -> Any:
        # Each rendering copies them, which is slow for Jinja's ChainMap.
        return self.globals

    def _guarded(self, name: str, function: Any) -> Callable[..., Any]:
        # Jinja hands some filters its context first, and `wraps` keeps their asking for it.
        leading = int(hasattr(function, "jinja_pass_arg"))

        @wraps(function)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            if name in _ITERATING:
                CURRENT.get().read((args[leading + 1 :], kwargs))
                CURRENT.get().spend(operator.length_hint(args[leading]))
                return CURRENT.get().made(function(*args, **kwargs))
            call = partial(function, *args[:leading])
            kind = "%" if name == "format" else name
            return self.operations.run(kind, call, *args[leading:], **kwargs)

        return guarded

    def _join(self, value: Any, d: Any = "", attribute: Any = None) -> str:
        if attribute is not None:
            value = map(make_attrgetter(self, attribute), value)
        return join(self.operations.printed(d), map(self.operations.printed, value))

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Jinja's slow checks are for functions, frames and mutable collections.
        if type(obj) in (Namespace, LoopContext, str, TrackedText):
            return not attr.startswith("_")
        return super().is_safe_attribute(obj, attr, value)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Jinja would try the attribute first, and pay for an exception at each `message.role`.
        if type(obj) is dict and attribute not in _DICT_ATTRIBUTES:
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        # A key is hashed, and a filter's `attribute=` may be a path of any length.
        CURRENT.get().read(argument)
        return super().getitem(obj, argument)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return self.operations.binary(operator, self.binop_table[operator], left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        budget = CURRENT.get()
        budget.spend(ITEM_CHARS * (_ITEMS_PER_CALL + len(args) + len(kwargs)))
        if isinstance(function, (Macro, LoopContext)):
            return super().call(context, function, *args, **kwargs)
        # Jinja passes a loop's and a block's variables along with each call.
        kwargs.pop("_loop_vars", None)
        kwargs.pop("_block_vars", None)
        # The sandbox hands out `str.format` in a wrapper.
        method = getattr(function, "__wrapped__", function)
        name, subject = getattr(method, "__name__", ""), getattr(method, "__self__", None)
        if isinstance(subject, (str, int, list, tuple)):
            return self.operations.run(name, partial(self._method, name), subject, *args, **kwargs)
        # The rest hand values on as they are. `run` would take a dict's text for a constant.
        for argument in args:
            budget.read(argument)
        if type(subject) is dict and name == "get":
            return subject.get(*args, **kwargs)
        return budget.made(super().call(context, function, *args, **kwargs))

    def _method(self, name: str, subject: Any, /, *args: Any, **kwargs: Any) -> Any:
        if name not in ("join", "replace"):
            return self.getattr(subject, name)(*args, **kwargs)
        if isinstance(subject, Markup):
            raise left_out(f"`{name}` as a method of text that went through `safe`")
        return (join if name == "join" else replace)(subject, *args, **kwargs)


def _replace(s: Any, old: Any, new: Any, count: int | None = None) -> str:
    return replace(str(s), str(old), str(new), -1 if count is None else count)
