"""Jinja's immutable sandbox with transformers' settings, rewired to `Operations`."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from jinja2 import Template, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from isotok.chat import functions, instrumenting, marked
from isotok.chat.budget import CURRENT
from isotok.chat.operations import Operations

_STEPS_PER_CALL = 12
_ARGUMENTS_PER_STEP = 4
# The tests that go through their operands; the others look at a type.
_READING_TESTS = (
    *("==", "!=", "<", "<=", ">", ">=", "eq", "equalto", "ge", "greaterthan", "gt", "in", "le"),
    *("lessthan", "lower", "lt", "ne", "upper", "filter", "test"),
)


class _Generation(Extension):
    """`{% generation %}` marks what a model is trained on, and renders as its body."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.Scope(body, lineno=line)


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment of one template, whose marked constants it holds as attributes."""

    intercepted_binops = frozenset(("+", "-", "*", "**", "//", "%"))

    def __init__(self) -> None:
        # Folding constants would run a part of the template before it has a budget.
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[_Generation, loopcontrols],
            optimized=False,
        )

    def build(self, tree: nodes.Template, controls: Sequence[str]) -> Template:
        self.operations = Operations(controls)
        self.concat = self.operations.concat  # type: ignore[method-assign]
        self.finalize = self.operations.printed
        self.filters["tojson"] = functions.tojson
        self.filters = {name: self.operations.filter(name, f) for name, f in self.filters.items()}
        self.filters |= {"~": self.operations.tilde, **instrumenting.FILTERS}
        self.tests |= {name: _reading(self.tests[name]) for name in _READING_TESTS}
        self.tests["divisibleby"] = lambda value, num: self._remainder(value, num) == 0
        self.tests["even"] = lambda value: self._remainder(value, 2) == 0
        self.tests["odd"] = lambda value: self._remainder(value, 2) == 1
        del self.globals["lipsum"]
        self.globals |= functions.GLOBALS
        tree = instrumenting.Instrumenter(self).visit(tree)
        return self.from_string(tree.set_environment(self))

    def _remainder(self, left: Any, right: Any) -> Any:
        return self.operations.binary("%", self.binop_table["%"], left, right)

    def getitem(self, obj: Any, argument: Any) -> Any:
        # A filter's `attribute=` may be a path of any length, followed for each item.
        CURRENT.get().step(0)
        if not isinstance(argument, str | int):
            # The error for a missing key spells it out.
            CURRENT.get().read(argument)
        return super().getitem(obj, argument)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return self.operations.binary(operator, self.binop_table[operator], left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        # The sandbox hands out `str.format` in a wrapper.
        method = getattr(function, "__wrapped__", function)
        receiver = getattr(method, "__self__", None)
        if isinstance(receiver, str | bytes | int):
            return self._call_method(receiver, method.__name__, args, kwargs)
        budget = CURRENT.get()
        budget.step(_STEPS_PER_CALL + (len(args) + len(kwargs)) // _ARGUMENTS_PER_STEP)
        if not isinstance(function, Macro | LoopContext):
            for argument in (*args, *([receiver] if isinstance(receiver, list | tuple) else ())):
                budget.read(argument)
        return budget.made(super().call(context, function, *args, **kwargs))

    def _call_method(
        self, receiver: Any, name: str, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        def method(subject: Any, *arguments: Any, **options: Any) -> Any:
            if name == "join":
                (items,) = arguments
                CURRENT.get().allow(len(subject) * len(items))
            if isinstance(subject, str) and not isinstance(subject, Markup):
                if name == "join":
                    return marked.join(subject, list(items))
                if name == "replace":
                    return marked.replace(subject, *arguments, **options)
            return self.getattr(subject, name)(*arguments, **options)

        # Jinja passes a loop's and a block's variables along with each call.
        options = {k: v for k, v in kwargs.items() if k not in ("_loop_vars", "_block_vars")}
        kind = "format" if name == "format_map" else name
        return self.operations.run(kind, method, [receiver, *args], options)


def _reading(test: Any) -> Callable[..., Any]:
    @wraps(test)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        for value in (*args, *kwargs.values()):
            instrumenting.read(value)
        return test(*args, **kwargs)

    return guarded
