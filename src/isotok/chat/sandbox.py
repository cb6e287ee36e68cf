"""Jinja's immutable sandbox with transformers' settings, its hooks wired to `Operations`."""

from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any

from jinja2 import Environment, Template, nodes, pass_context
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from isotok.chat.budget import CURRENT, left_out
from isotok.chat.code_generator import NAMES, Generator
from isotok.chat.functions import GLOBALS, Namespace, tojson
from isotok.chat.operations import Operations
from isotok.chat.provenance import GENERATED, concat, join, replace, with_bits

# These filters hand on a value that exists, without reading it.
_PICKING = {"attr", "count", "d", "default", "first", "last", "length"}


class _Generation(Extension):
    """`{% generation %}` encloses what a model is trained on, and renders as its body."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        as_generated = nodes.Filter(None, "#generated", [], [], None, None, lineno=line)
        return nodes.FilterBlock(body, as_generated, lineno=line)


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment of one template."""

    code_generator_class = Generator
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
        self.constants: dict[str, Any] = {}
        # The variables that are likely to hold one.
        self.namespaces = {node.name for node in tree.find_all(nodes.NSRef)}
        self.globals |= GLOBALS
        self.binop_table = {s: partial(operations.run, s, f) for s, f in self.binop_table.items()}
        self.filters |= {"join": self._join, "replace": _replace, "tojson": tojson}
        self.filters |= {
            n: self._checked(n, f) for n, f in self.filters.items() if n not in _PICKING
        }
        self.filters["#generated"] = partial(with_bits, bits=GENERATED)
        # On a string, their `%` would format.
        self.tests |= {n: self._checked("%", self.tests[n]) for n in ("divisibleby", "even", "odd")}
        template = self.from_string(tree)
        own = {"add": operations.add, "printed": operations.printed}
        template.root_render_func.__globals__.update(NAMES | own | self.constants)
        return template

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
        # These are for functions that ask for the context, and a template reaches none.
        kwargs.pop("_loop_vars", None)
        kwargs.pop("_block_vars", None)
        if type(function) is Macro:
            return CURRENT.get().made(function(*args, **kwargs))
        if function is Namespace:
            return CURRENT.get().read(Namespace(*args, **kwargs))
        # The sandbox hands out `str.format` in a wrapper.
        method = getattr(function, "__wrapped__", function)
        name, subject = getattr(method, "__name__", ""), getattr(method, "__self__", None)
        if isinstance(subject, (str, int)):
            return self._operations.run(name, partial(self._method, name), subject, *args, **kwargs)
        return CURRENT.get().made(function(*args, **kwargs))

    def _method(self, name: str, subject: Any, /, *args: Any, **kwargs: Any) -> Any:
        if name not in ("join", "replace"):
            return self.getattr(subject, name)(*args, **kwargs)
        if isinstance(subject, Markup):
            raise left_out(f"`{name}` as a method of text that went through `safe`")
        return (join if name == "join" else replace)(subject, *args, **kwargs)

    def getitem(self, obj: Any, argument: Any) -> Any:
        # A key is hashed, and a filter's `attribute=` may be a path of any length.
        CURRENT.get().spend(0)
        try:
            return obj[argument]
        except (TypeError, LookupError):
            return super().getitem(obj, argument)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Jinja's slow checks are for functions, frames and mutable collections.
        if isinstance(obj, (LoopContext, Namespace, str)):
            return not attr.startswith("_")
        return super().is_safe_attribute(obj, attr, value)


def _replace(s: Any, old: Any, new: Any, count: int | None = None) -> str:
    return replace(str(s), str(old), str(new), -1 if count is None else count)
