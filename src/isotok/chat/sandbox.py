"""Jinja's immutable sandbox with transformers' settings, its hooks wired to `Operations`."""

from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any

from jinja2 import Environment, Template, nodes, pass_context
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from markupsafe import Markup

from isotok.chat.budget import CURRENT, left_out
from isotok.chat.functions import GLOBALS, tojson
from isotok.chat.operations import Operations
from isotok.chat.provenance import GENERATED, concat, join, replace, with_bits
from isotok.chat.rewriting import Rewriter

# These filters hand on a value that exists, without reading it.
_PICKING = {"attr", "count", "d", "default", "first", "last", "length"}
_DICT_ATTRIBUTES = frozenset(dir(dict))


class _Generation(Extension):
    """`{% generation %}` encloses what a model is trained on, and renders as its body."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        marking = nodes.Filter(None, "#generated", [], [], None, None, lineno=line)
        return nodes.FilterBlock(body, marking, lineno=line)


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment of one template, whose trusted constants it holds as attributes."""

    intercepted_binops = frozenset(("-", "*", "**", "%"))
    concat = staticmethod(concat)

    def __init__(self) -> None:
        extensions = [_Generation, loopcontrols]
        # Folding constants would run a part of the template before it has a budget.
        super().__init__(
            trim_blocks=True, lstrip_blocks=True, extensions=extensions, optimized=False
        )

    def build(self, tree: nodes.Template, tags: Sequence[str]) -> Template:
        self._operations = operations = Operations(tags)
        self.finalize = operations.printed
        self.globals |= GLOBALS
        self.binop_table = {
            s: partial(operations.binary, s, f) for s, f in self.binop_table.items()
        }
        self.filters |= {"join": self._join, "replace": _replace, "tojson": tojson}
        self.filters |= {
            n: self._checked(n, f) for n, f in self.filters.items() if n not in _PICKING
        }
        self.filters |= {
            "#add": operations.add,
            "#concat": lambda *parts: concat(map(operations.printed, parts)),
            "#generated": partial(with_bits, bits=GENERATED),
            "#made": lambda value: CURRENT.get().made(value),
            "#sliced": lambda part: CURRENT.get().spend(len(part)) and part,
            # `map` finds any filter by its name, so a template could give a negative count.
            "#repeat": lambda node_count: CURRENT.get().spend(8 * abs(node_count)),
        }
        # On a string, their `%` would format.
        self.tests |= {n: self._checked("%", self.tests[n]) for n in ("divisibleby", "even", "odd")}
        return self.from_string(Rewriter(self).visit(tree).set_environment(self))

    def _checked(self, name: str, function: Any) -> Callable[..., Any]:
        run = partial(self._operations.run, "%" if name == "format" else name)

        @wraps(function)
        def checked(first: Any, /, *args: Any, **kwargs: Any) -> Any:
            if isinstance(first, (Context, nodes.EvalContext, Environment)):
                return run(partial(function, first), *args, **kwargs)
            return run(function, first, *args, **kwargs)

        return checked

    @pass_context
    def _join(self, context: Context, value: Any, d: Any = "", attribute: Any = None) -> str:
        if attribute is not None:
            value = self.call_filter("map", value, (), {"attribute": attribute}, context)
        return join(self._operations.printed(d), map(self._operations.printed, value))

    def call_test(self, *args: Any, **kwargs: Any) -> Any:
        # `select` may search a long list for each of its items.
        return CURRENT.get().made(super().call_test(*args, **kwargs))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        # The sandbox hands out `str.format` in a wrapper.
        method = getattr(function, "__wrapped__", function)
        name, subject = getattr(method, "__name__", ""), getattr(method, "__self__", None)
        if isinstance(subject, (str, int)):
            run = partial(self._operations.run, name, partial(self._method, name), subject)
            return context.call(run, *args, **kwargs)
        return CURRENT.get().made(context.call(function, *args, **kwargs))

    def _method(self, name: str, subject: Any, /, *args: Any, **kwargs: Any) -> Any:
        if name not in ("join", "replace"):
            return self.getattr(subject, name)(*args, **kwargs)
        if isinstance(subject, Markup):
            raise left_out(f"`{name}` as a method of text that went through `safe`")
        return (join if name == "join" else replace)(subject, *args, **kwargs)

    def getitem(self, obj: Any, argument: Any) -> Any:
        # A key is hashed, and a filter's `attribute=` may be a path of any length.
        CURRENT.get().spend(0)
        return super().getitem(obj, argument)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Jinja would try the attribute first, and pay for an exception at each `message.role`.
        if type(obj) is dict and attribute not in _DICT_ATTRIBUTES:
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Jinja's slow checks are for functions, frames and mutable collections.
        if isinstance(obj, (LoopContext, Namespace, str)):
            return not attr.startswith("_")
        return super().is_safe_attribute(obj, attr, value)

    def make_globals(self, d: Any) -> Any:
        # Each rendering copies them, which is slow for Jinja's ChainMap.
        return self.globals


def _replace(s: Any, old: Any, new: Any, count: int | None = None) -> str:
    return replace(str(s), str(old), str(new), -1 if count is None else count)
