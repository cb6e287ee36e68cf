"""Rewrites a template's syntax tree where Jinja's sandbox has no hook of its own."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, nodes
from jinja2.visitor import NodeTransformer

from isotok.chat.budget import CURRENT, ITEM_CHARS, Budget, left_out
from isotok.chat.provenance import trusted


class Rewriter(NodeTransformer):
    """Makes the template's constants trusted, and has its loops and comparisons pay.

    `{% for x in y %}{{ 'a' ~ x[1:] }}` becomes, with names that no template can spell,
    `{% for x in y %}{{ constant_0 | #concat(x[1:] | #made) }}`, and a `#repeat` opens the body.
    """

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._names: dict[str, str] = {}

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        match node := self.generic_visit(node):
            case nodes.Const(value=str(text)) | nodes.TemplateData(data=text):
                name = self._names.setdefault(text, f"constant_{len(self._names)}")
                setattr(self._environment, name, trusted(text))
                return nodes.EnvironmentAttribute(name)
            case nodes.Const(value=number):
                Budget(0).made(number)
            case nodes.Concat(nodes=parts):
                return _filter("#concat", *parts)
            case nodes.Add(left=nodes.Filter(name="#add") as earlier, right=right):
                earlier.args.append(right)
                return earlier
            case nodes.Add(left=left, right=right):
                return _filter("#add", left, right)
            case nodes.Getitem(arg=nodes.Slice()):
                return _filter("#made", node)
            # Comparing with a constant ends with the constant; a search does not.
            case nodes.Compare(
                ops=[nodes.Operand(op="eq" | "ne", expr=nodes.EnvironmentAttribute())]
            ):
                pass
            case nodes.Compare():
                node.expr = _read(node.expr)
                for operand in node.ops:
                    operand.expr = _read(operand.expr)
            case nodes.Pair():
                node.key = _read(node.key)
            case nodes.For() | nodes.Macro() | nodes.CallBlock() | nodes.Block():
                cost = _filter("#repeat", nodes.Const(sum(1 for _ in node.find_all(nodes.Node))))
                node.body.insert(0, nodes.ExprStmt(cost, lineno=node.lineno))
                if isinstance(node, nodes.For) and isinstance(node.test, nodes.Expr):
                    node.test = nodes.And(cost, node.test)
            case nodes.EvalContextModifier():
                raise left_out("{% autoescape %}")
        return node


def _filter(name: str, value: nodes.Expr, *arguments: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


def _read(value: nodes.Expr) -> nodes.Expr:
    is_constant = isinstance(value, nodes.Const | nodes.EnvironmentAttribute)
    return value if is_constant else _filter("#read", value)


def _pay_for_nodes(count: int) -> bool:
    # `map` finds any filter by its name, so a template could ask for a negative count.
    CURRENT.get().spend(max(0, count) * ITEM_CHARS // 2)
    return True


def _pay_for_reading(value: Any) -> Any:
    CURRENT.get().read(value)
    return value


FILTERS: dict[str, Callable[..., Any]] = {
    "#made": lambda value: CURRENT.get().made(value),
    "#read": _pay_for_reading,
    "#repeat": _pay_for_nodes,
}
