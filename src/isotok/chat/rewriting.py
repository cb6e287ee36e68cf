"""Rewrites a template's syntax tree where Jinja's sandbox has no hook of its own."""

from typing import Any

from jinja2 import Environment, nodes
from jinja2.visitor import NodeTransformer

from isotok.chat.budget import Budget, left_out
from isotok.chat.provenance import trusted

_CONSTANTS = (nodes.Const, nodes.EnvironmentAttribute)


class Rewriter(NodeTransformer):
    """Makes the template's constants trusted, and has its loops and new collections pay.

    `{% for x in y %}{{ 'a' ~ x[1:] }}` becomes, with names that no template can spell,
    `{% for x in y %}{{ constant_0 | #concat(x[1:] | #sliced) }}`, and a `#repeat` opens the body.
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
                return _filter("#sliced", node)
            # A comparison makes nothing, but may take long enough for a look at the clock.
            case nodes.Operand(expr=expr) if not isinstance(expr, _CONSTANTS):
                node.expr = _filter("#made", expr)
            case (
                nodes.Dict()
                | nodes.List()
                | nodes.Tuple(ctx="load")
                | nodes.Name(name="varargs" | "kwargs", ctx="load")
                | nodes.Test(args=[_])
            ):
                return _filter("#made", node)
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
