"""Rewrites a template's syntax tree, so that all it does passes through the budget."""

from typing import Any

from jinja2 import Environment, nodes
from jinja2.visitor import NodeTransformer

from isotok.chat import marked
from isotok.chat.budget import CURRENT
from isotok.errors import UnsupportedError

_NODES_PER_STEP = 4


class Instrumenter(NodeTransformer):
    """Marks the template's constants, and charges the budget where the sandbox has no hook."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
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
            case nodes.Neg(node=nodes.Const()):
                return node
            case nodes.Getitem(arg=nodes.Slice()) | nodes.Neg():
                return _filtered("#made", node)
            case nodes.Tuple(ctx="load"):
                # Hashing a tuple goes through all of it.
                return _filtered("#read", node)
            case nodes.EvalContextModifier():
                raise UnsupportedError("a chat template cannot use {% autoescape %}; remove it.")
        return node

    def _constant(self, text: str) -> nodes.Expr:
        name = self._names.setdefault(text, f"constant_{len(self._names)}")
        setattr(self._environment, name, marked.own(text))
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


def read(value: Any) -> Any:
    CURRENT.get().read(value)
    return value


def _made(value: Any) -> Any:
    return CURRENT.get().made(value)


# What the rewritten tree calls. No template can spell these names after a `|`.
FILTERS = {"#step": _step, "#read": read, "#made": _made}
