"""Jinja's immutable sandbox with transformers' settings, rewired to `Operations`."""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import Any, NoReturn

from jinja2 import Template, nodes
from jinja2.exceptions import SecurityError
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer
from markupsafe import Markup

from isotok.chat import marked, operations
from isotok.chat.budget import CURRENT
from isotok.errors import InputError, UnsupportedError

_NODES_PER_STEP = 4
_STEPS_PER_CALL = 12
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


class _Dict:
    """Makes dicts, without handing the template the type itself."""

    def __call__(self, /, *args: Any, **entries: Any) -> dict[Any, Any]:
        return dict(*args, **entries)

    def fromkeys(self, keys: Any, value: Any = None) -> dict[Any, Any]:
        return dict.fromkeys(keys, value)


class _Namespace(Namespace):
    """Takes no private names, through which a template could pose as another kind of object."""

    def __init__(self, /, *args: Any, **entries: Any) -> None:
        super().__init__()
        for name, value in dict(*args, **entries).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        if isinstance(name, str) and name.startswith("_"):
            raise SecurityError(f"the name {name!r} is unsafe in a namespace")
        super().__setitem__(name, value)


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment of one template, whose marked constants it holds as attributes."""

    intercepted_binops = frozenset(("+", "-", "*", "**", "%"))

    def __init__(self) -> None:
        # Folding constants would run a part of the template before it has a budget.
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[_Generation, loopcontrols],
            optimized=False,
        )

    def build(self, tree: nodes.Template, controls: Sequence[str]) -> Template:
        self.operations = operations.Operations(controls)
        self.concat = self.operations.concat  # type: ignore[method-assign]
        self.finalize = self.operations.printed
        self.filters["tojson"] = operations.tojson
        self.filters = {name: self.operations.filter(name, f) for name, f in self.filters.items()}
        # No template can spell these names after a `|`.
        self.filters |= {"~": self.operations.tilde, "#step": _step, "#read": _read, "#made": _made}
        self.tests |= {name: _reading(self.tests[name]) for name in _READING_TESTS}
        self.tests["divisibleby"] = lambda value, num: self._remainder(value, num) == 0
        self.tests["even"] = lambda value: self._remainder(value, 2) == 0
        self.tests["odd"] = lambda value: self._remainder(value, 2) == 1
        del self.globals["lipsum"]
        self.globals |= {"raise_exception": _reject, "strftime_now": operations.strftime_now}
        self.globals |= {"dict": _Dict(), "namespace": _Namespace}
        tree = _Instrumenter(self).visit(tree)
        return self.from_string(tree.set_environment(self))

    def _remainder(self, left: Any, right: Any) -> Any:
        return self.operations.binary("%", self.binop_table["%"], left, right)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return self.operations.binary(operator, self.binop_table[operator], left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        # The sandbox hands out `str.format` in a wrapper.
        method = getattr(function, "__wrapped__", function)
        receiver = getattr(method, "__self__", None)
        if isinstance(receiver, str | bytes | int):
            return self._call_method(receiver, method.__name__, args, kwargs)
        budget = CURRENT.get()
        budget.step(_STEPS_PER_CALL)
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


def constants(tree: nodes.Template) -> Iterator[str]:
    """Every text that the template itself holds."""
    yield from (node.data for node in tree.find_all(nodes.TemplateData))
    yield from (node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str))


class _Instrumenter(NodeTransformer):
    """Marks the template's constants, and charges the budget where the sandbox has no hook."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._names: dict[str, str] = {}

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        if isinstance(node, nodes.For | nodes.Macro | nodes.CallBlock | nodes.Block):
            return self._repeatable(node)
        if isinstance(node, nodes.Compare):
            return self._comparison(node)
        match node := self.generic_visit(node):
            case nodes.Const(value=str(text)) | nodes.TemplateData(data=text):
                return self._constant(text)
            case nodes.Concat(nodes=[first, *rest]):
                return _filtered("~", first, *rest)
            case nodes.Getitem(arg=nodes.Slice()):
                return _filtered("#made", node)
            case nodes.Tuple(ctx="load"):
                # Hashing a tuple goes through all of it.
                return _filtered("#read", node)
            case nodes.EvalContextModifier():
                raise UnsupportedError("a chat template cannot use {% autoescape %}; remove it.")
        return node

    def _constant(self, text: str) -> nodes.Expr:
        name = self._names.setdefault(text, f"constant_{len(self._names)}")
        setattr(self._sandbox, name, marked.own(text))
        return nodes.EnvironmentAttribute(name)

    def _repeatable(
        self, node: nodes.For | nodes.Macro | nodes.CallBlock | nodes.Block
    ) -> nodes.Node:
        size = sum(1 for _ in node.find_all(nodes.Node))
        step = _filtered("#step", nodes.Const(1 + size // _NODES_PER_STEP))
        self.generic_visit(node)
        node.body.insert(0, nodes.ExprStmt(step, lineno=node.lineno))
        if isinstance(node, nodes.For) and isinstance(node.test, nodes.Expr):
            node.test = nodes.And(step, node.test)
        return node

    def _comparison(self, node: nodes.Compare) -> nodes.Node:
        # Comparing with a constant ends with the constant; a search does not.
        is_cheap = all(
            operand.op not in ("in", "notin") and isinstance(operand.expr, nodes.Const)
            for operand in node.ops
        )
        self.generic_visit(node)
        if not is_cheap:
            for operand in node.ops:
                operand.expr = _filtered("#read", operand.expr)
        return node


def _filtered(name: str, value: nodes.Expr, *arguments: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


def _step(count: int) -> bool:
    # `map` finds any filter by its name, so a template could ask for a negative count.
    CURRENT.get().step(max(count, 1))
    return True


def _read(value: Any) -> Any:
    CURRENT.get().read(value)
    return value


def _made(value: Any) -> Any:
    return CURRENT.get().made(value)


def _reading(test: Any) -> Callable[..., Any]:
    @wraps(test)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        for value in (*args, *kwargs.values()):
            _read(value)
        return test(*args, **kwargs)

    return guarded


def _reject(message: Any) -> NoReturn:
    raise InputError(f"the chat template rejects this conversation: {_read(message)}")
