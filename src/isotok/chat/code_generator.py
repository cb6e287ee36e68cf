"""Writes a template as Python in which its constants are trusted and all its work is paid for.

Jinja sends every `message.role` and `+` through several calls. Here the usual case stands in place,
behind a test of the exact type, and any other value takes the sandbox's general way:

    message.role    (_v.get('role', constant_0) if type(_v := message) is dict
                     else environment.getattr(_v, 'role'))

The values for which that is done are plain data, which has no attributes of its own to hide. A
template's names and texts reach the source through `repr` alone.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from jinja2 import Undefined, nodes
from jinja2.compiler import CodeGenerator, Frame, operators

from isotok._native import are_texts
from isotok.chat.budget import CURRENT, left_out
from isotok.chat.functions import Namespace
from isotok.chat.provenance import TrackedText, trusted

# What the written code reads, besides Jinja's own names and its constants.
NAMES = {
    "are_texts": are_texts,
    "current_budget": CURRENT.get,
    "Namespace": Namespace,
    "TEXT_TYPES": (str, TrackedText),
    "TrackedText": TrackedText,
}
# Stands for `budget.spend` in the tree, where no template can put it.
_SPEND = nodes.Const(None)
_DICT_ATTRIBUTES = frozenset(dir(dict))
_LOOP_ATTRIBUTES = {"first", "index", "index0", "last", "length", "nextitem", "previtem"}
_SHORT_TEXT = 100
_IS_TEXT, _IS_DICT = "type(_v := {}) in TEXT_TYPES", "type(_v := {}) is dict"
# The test of a method's owner, and the code around its call. With short constants for arguments
# each takes linear time at most. A text's methods here carry its provenance by themselves, and a
# dict's hand on what it holds already.
_METHODS = {
    **dict.fromkeys(("endswith", "startswith"), (_IS_TEXT, "{}")),
    **dict.fromkeys(("lstrip", "rstrip", "strip"), (_IS_TEXT, "budget.made({})")),
    "split": (_IS_TEXT, "budget.made_from(_v, {})"),
    **dict.fromkeys(("get", "items", "keys", "values"), (_IS_DICT, "{}")),
}
_TESTS = {
    "defined": "(not isinstance({}, Undefined))",
    "none": "((_v := {}) is None)",
    "string": "isinstance({}, str)",
    "undefined": "isinstance({}, Undefined)",
}


class Generator(CodeGenerator):
    # It gets the `constants`, and names the variables that are likely to be `namespaces`.
    environment: Any
    # Tests turn it off, and compare.
    takes_shortcuts = True

    def write_commons(self) -> None:
        super().write_commons()
        self.writeline("budget = current_budget()")
        # Making one takes as long as writing a turn, and none ever changes.
        self.writeline(f"undefined = {self._constant(lru_cache(maxsize=256)(Undefined))}")

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        # Each body that can run again pays for its size.
        if isinstance(node, nodes.For | nodes.Macro | nodes.CallBlock | nodes.Block):
            size = nodes.Const(8 * sum(1 for _ in node.find_all(nodes.Node)))
            cost = nodes.Call(_SPEND, [size], [], None, None)
            node.body.insert(0, nodes.ExprStmt(cost, lineno=node.lineno))
            if isinstance(node, nodes.For) and isinstance(node.test, nodes.Expr):
                node.test = nodes.And(cost, node.test)
        return super().visit(node, *args, **kwargs)

    def visit_Const(self, node: nodes.Const, frame: Frame) -> None:
        if isinstance(node.value, str):
            self.write(self._constant(trusted(node.value)))
        else:
            super().visit_Const(node, frame)

    def visit_TemplateData(self, node: nodes.TemplateData, frame: Frame) -> None:
        self.write(self._constant(trusted(node.data)))

    def visit_Output(self, node: nodes.Output, frame: Frame) -> None:
        for child in node.nodes:
            self.start_write(frame, child)
            if isinstance(child, nodes.TemplateData) or _is_text(child):
                self.visit(child, frame)
            elif isinstance(child, nodes.Add):
                # `concat` takes the terms as they are, so a turn's text is copied once.
                self._sum("_v", "printed(add(*_v))", child, frame)
            else:
                self._either("_v", "isinstance(_v := {}, str)", "printed(_v)", frame, child)
            self.end_write(frame)

    def visit_Add(self, node: nodes.BinExpr, frame: Frame) -> None:
        if isinstance(node.right, nodes.Const) and not _is_text(node.right):
            self._arithmetic("+", node, frame)
        else:
            self._sum("budget.concat(_v, TrackedText)", "add(*_v)", node, frame)

    def visit_Sub(self, node: nodes.BinExpr, frame: Frame) -> None:
        self._arithmetic("-", node, frame)

    def visit_Mod(self, node: nodes.BinExpr, frame: Frame) -> None:
        self._arithmetic("%", node, frame)

    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:
        self._write(f"concat(({'printed({}), ' * len(node.nodes)}))", frame, *node.nodes)

    def visit_Getattr(self, node: nodes.Getattr, frame: Frame) -> None:
        name, owner = node.attr, node.node
        general = f"environment.getattr(_v, {name!r})"
        variable = owner.name if isinstance(owner, nodes.Name) else None
        if variable == "loop" and name in _LOOP_ATTRIBUTES:
            kind, usual = "LoopContext", f"_v.{name}"
        elif variable in self.environment.namespaces and not name.startswith("_"):
            lacking = self._lacking(Namespace(), name)
            kind, usual = "Namespace", f"_v.__dict__.get({name!r}, {lacking})"
        else:
            self._entry(owner, name, general, frame)
            return
        self._either(usual, f"type(_v := {{}}) is {kind}", general, frame, owner)

    def visit_Getitem(self, node: nodes.Getitem, frame: Frame) -> None:
        if isinstance(node.arg, nodes.Slice):
            self._write("budget.sliced((_v := {})[{}])", frame, node.node, node.arg)
        elif isinstance(node.arg, nodes.Const) and _is_text(node.arg):
            key = node.arg.value
            self._entry(node.node, key, f"environment.getitem(_v, {key!r})", frame)
        else:
            super().visit_Getitem(node, frame)

    def visit_NSRef(self, node: nodes.NSRef, frame: Frame) -> None:
        owner = frame.symbols.ref(node.name)
        # Jinja checks the type of the owner, but not where a block is assigned.
        entries = f"({owner}.__dict__ if type({owner}) is Namespace else None)"
        self.write(f"{entries}[{node.attr!r}]")

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        method = node.node
        if method is _SPEND:
            self._write("budget.spend({})", frame, *node.args)
            return
        is_simple = not forward_caller and _has_constants(node)
        if not (is_simple and isinstance(method, nodes.Getattr) and method.attr in _METHODS):
            super().visit_Call(node, frame, forward_caller=forward_caller)
            return
        values = [getattr(argument, "value", None) for argument in node.args]
        given = ", ".join(self._constant(trusted(v) if isinstance(v, str) else v) for v in values)
        general = f"environment.call(context, environment.getattr(_v, {method.attr!r}), {given})"
        test, around = _METHODS[method.attr]
        self._either(around.format(f"_v.{method.attr}({given})"), test, general, frame, method.node)

    def visit_Filter(self, node: nodes.Filter, frame: Frame) -> None:
        if node.name == "trim" and node.node and not node.args and _has_constants(node):
            general = f"{self.filters[node.name]}(_v)"
            self._either("budget.made(_v.strip())", _IS_TEXT, general, frame, node.node)
        else:
            super().visit_Filter(node, frame)

    def visit_Test(self, node: nodes.Test, frame: Frame) -> None:
        if node.args:
            self._paid(super().visit_Test, node, frame)
        elif node.name in _TESTS and node.node and _has_constants(node) and self.takes_shortcuts:
            self._write(_TESTS[node.name], frame, node.node)
        else:
            super().visit_Test(node, frame)

    def visit_Operand(self, node: nodes.Operand, frame: Frame) -> None:
        self.write(f" {operators[node.op]} ")
        items = node.expr.items if isinstance(node.expr, nodes.List) else [node.expr]
        if all(isinstance(item, nodes.Const) for item in items) and self.takes_shortcuts:
            # Only the truth leaves a comparison, so no provenance is needed.
            self.write(self._constant(node.expr.as_const(frame.eval_ctx)))
        else:
            # A comparison makes nothing, but may take long enough for a look at the clock.
            self._write("budget.read({})", frame, node.expr)

    def visit_Dict(self, node: nodes.Dict, frame: Frame) -> None:
        self._paid(super().visit_Dict, node, frame)

    def visit_List(self, node: nodes.List, frame: Frame) -> None:
        self._paid(super().visit_List, node, frame)

    def visit_Tuple(self, node: nodes.Tuple, frame: Frame) -> None:
        self._paid(super().visit_Tuple, node, frame, node.ctx == "load")

    def visit_Name(self, node: nodes.Name, frame: Frame) -> None:
        is_new = node.ctx == "load" and node.name in ("varargs", "kwargs")
        self._paid(super().visit_Name, node, frame, is_new)

    def visit_ScopedEvalContextModifier(self, node: nodes.Node, frame: Frame) -> None:
        raise left_out("{% autoescape %}")

    def _sum(self, usual: str, general: str, node: nodes.Expr, frame: Frame) -> None:
        """A whole chain `a + b + c`, whose terms are in the tuple `_v`."""
        terms = []
        while isinstance(node, nodes.Add):
            terms.append(node.right)
            node = node.left
        test = f"are_texts(_v := ({'{}, ' * (len(terms) + 1)}), TrackedText)"
        self._either(usual, test, general, frame, node, *reversed(terms))

    def _arithmetic(self, sign: str, node: nodes.BinExpr, frame: Frame) -> None:
        a, b = self.temporary_identifier(), self.temporary_identifier()
        test = f"type({a} := {{}}) is type({b} := {{}}) is int"
        general = f"environment.call_binop(context, {sign!r}, {a}, {b})"
        self._either(f"budget.made({a} {sign} {b})", test, general, frame, node.left, node.right)

    def _entry(self, owner: nodes.Expr, key: str, general: str, frame: Frame) -> None:
        usual = general if key in _DICT_ATTRIBUTES else f"_v.get({key!r}, {self._lacking({}, key)})"
        self._either(usual, _IS_DICT, general, frame, owner)

    def _lacking(self, owner: Any, name: str) -> str:
        """Its message names only the owner's type, so one serves for all."""
        return self._constant(Undefined(obj=owner, name=name))

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.environment.constants)}"
        self.environment.constants[name] = value
        return name

    def _either(
        self, usual: str, test: str, general: str, frame: Frame, *parts: nodes.Node
    ) -> None:
        self.write(f"({usual if self.takes_shortcuts else general} if ")
        self._write(test, frame, *parts)
        self.write(f" else {general})")

    def _write(self, code: str, frame: Frame, *parts: nodes.Node) -> None:
        """`code` has a `{}` for each of `parts`."""
        first, *rest = code.split("{}")
        self.write(first)
        for part, after in zip(parts, rest, strict=True):
            self.visit(part, frame)
            self.write(after)

    def _paid(
        self, visit: Callable[..., None], node: Any, frame: Frame, is_new: bool = True
    ) -> None:
        self.write("budget.made(" * is_new)
        visit(node, frame)
        self.write(")" * is_new)


def _is_text(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Const) and isinstance(node.value, str)


def _has_constants(call: nodes.Call | nodes.Filter | nodes.Test) -> bool:
    """True if it has no arguments but short constants, by position."""
    return not (call.kwargs or call.dyn_args or call.dyn_kwargs) and all(
        isinstance(given, nodes.Const) and len(str(given.value)) <= _SHORT_TEXT
        for given in call.args
    )
