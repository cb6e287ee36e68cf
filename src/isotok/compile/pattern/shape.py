"""Questions about a regex tree that decide whether the parser accepts it."""

from collections.abc import Sequence

from isotok.compile.pattern.nodes import Chars, Choice, Concat, Edge, Look, Node, Repeat
from isotok.unicode.charset import CharSet, union


def concat(parts: Sequence[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Concat(tuple(parts))


def parts_of(node: Node) -> tuple[Node, ...]:
    return node.parts if isinstance(node, Concat) else (node,)


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Chars() | Edge():
            return ()
        case Concat(parts) | Choice(parts):
            return parts
        case _:
            return (node.body,)


def height(node: Node) -> int:
    return 1 + max(map(height, children(node)), default=0)


def unrolled_size(node: Node) -> int:
    """The number of leaves once counted repeats are written out."""
    copies = max(node.least, node.most or 1) if isinstance(node, Repeat) else 1
    return copies * sum(map(unrolled_size, children(node))) or 1


def can_be_empty(node: Node) -> bool:
    match node:
        case Chars():
            return False
        case Look() | Repeat(least=0):
            return True
        case Choice(options):
            return any(map(can_be_empty, options))
        case _:
            return all(map(can_be_empty, children(node)))


def first_chars(node: Node) -> CharSet:
    """The characters that a match can start with, and maybe others."""
    if isinstance(node, Chars):
        return node.chars
    found = []
    for child in children(node):
        found.append(first_chars(child))
        if isinstance(node, Concat) and not can_be_empty(child):
            break
    return union(*found)


def is_assertion(node: Node) -> bool:
    """Whether `node` never consumes a character."""
    if isinstance(node, Chars | Look):
        return isinstance(node, Look)
    if isinstance(node, Repeat) and node.most == 0:
        return True
    return all(map(is_assertion, children(node)))


def is_plain(node: Node) -> bool:
    """Whether `node` is free of lookaround, anchors and atomic groups."""
    return isinstance(node, Chars | Concat | Choice | Repeat) and all(map(is_plain, children(node)))
