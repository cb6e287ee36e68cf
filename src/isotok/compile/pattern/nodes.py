"""A regex as a tree, with every difference between dialects already resolved."""

from dataclasses import dataclass

from isotok.unicode.charset import CharSet


@dataclass(frozen=True)
class Chars:
    """One character out of a set."""

    chars: CharSet


@dataclass(frozen=True)
class Concat:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Choice:
    """The first option that lets the whole pattern match wins."""

    options: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    body: "Node"
    least: int
    most: int | None
    greedy: bool = True


@dataclass(frozen=True)
class Atomic:
    """Keeps the body's first match for good. A possessive repeat is an atomic repeat."""

    body: "Node"


@dataclass(frozen=True)
class Look:
    """Lookaround. A body that looks behind holds no `Look`, `Atomic` or `Edge`."""

    body: "Node"
    behind: bool = False
    negated: bool = False


@dataclass(frozen=True)
class Edge:
    """The very start or the very end of the text. Other anchors are spelled with `Look`."""

    start: bool


Node = Chars | Concat | Choice | Repeat | Atomic | Look | Edge
