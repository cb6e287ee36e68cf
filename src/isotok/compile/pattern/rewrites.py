"""Shapes that the references' regex engines rewrite into something that matches differently.

Whether a rewrite fires depends on details of those engines, so the parser refuses the shapes. Each
test errs towards refusing, but lets through the forms for which the rewrite changes nothing.
"""

from collections.abc import Sequence

from isotok.compile.pattern import anchors
from isotok.compile.pattern.nodes import Atomic, Chars, Choice, Concat, Look, Node, Repeat
from isotok.compile.pattern.shape import (
    can_be_empty,
    children,
    concat,
    first_chars,
    is_assertion,
    parts_of,
)
from isotok.unicode.charset import intersection

_Parts = tuple[Node, ...]


def has_unsafe_sandwich(parts: Sequence[Node]) -> bool:
    """fancy-regex turns x+y?x+ into x+(?:yx+)?, which matches a single x."""
    return any(
        _is_sandwich(*window) and not _is_harmless(*window)
        for window in zip(parts, parts[1:], parts[2:], strict=False)
    )


def is_unsafe_loop(loop: Repeat) -> bool:
    """fancy-regex turns (?:x+(?:yx*)?)+ and (?:x+y?x*)+ into x+(?:yx*)*, which matches xyy."""
    parts = parts_of(loop.body)
    if loop.most is not None or len(parts) < 2:
        return False
    if len(parts) == 3:
        return _is_sandwich(*parts)
    tail = parts[-1]
    while isinstance(tail, Repeat) and can_be_empty(tail):
        tail = tail.body
    return len(parts_of(tail)) > 1 and _are_twins(parts[0], parts_of(tail)[-1])


def _is_sandwich(left: Node, middle: Node, right: Node) -> bool:
    return isinstance(middle, Repeat) and can_be_empty(middle) and _are_twins(left, right)


def _are_twins(left: Node, right: Node) -> bool:
    return _is_unbounded(left) and _is_unbounded(right) and _leaves(left) == _leaves(right)


def _is_unbounded(node: Node) -> bool:
    return isinstance(node, Repeat) and (node.most is None or _is_unbounded(node.body))


def _leaves(node: Node) -> list[Node]:
    return [leaf for child in children(node) for leaf in _leaves(child)] or [node]


def _is_harmless(left: Node, middle: Node, right: Node) -> bool:
    match left, middle, right:
        case Repeat(Chars(outer), before), Repeat(Chars(inner), greedy=True), Repeat(
            Chars(), after
        ):
            return (
                0 in (before, after) and max(before, after) < 2 and not intersection(outer, inner)
            )
    return False


def has_unsafe_prefix(choice: Choice) -> bool:
    """The regex crate turns a?a|a?b into a?(?:a|b), which prefers ab to a."""
    options = _options(choice)
    return any(
        not _is_settled(part, [option[at + 1 :] for option in options[:-1]])
        for at, part in enumerate(_shared_prefix(options))
    )


def _is_settled(part: Node, rests: list[_Parts]) -> bool:
    """Whether each of `rests` can follow only the first way in which `part` matches."""
    match part:
        case Repeat(Chars(), least, most) if least == most:
            return True
        case Repeat(Chars(chars), greedy=True):
            return not any(
                can_be_empty(rest) or intersection(chars, first_chars(rest))
                for rest in map(Concat, rests)
            )
    return isinstance(part, Chars) or is_assertion(part)


def _options(choice: Choice) -> list[_Parts]:
    options: list[_Parts] = []
    for parts in map(_factored, choice.options):
        nested = len(parts) == 1 and isinstance(parts[0], Choice)
        options += map(parts_of, children(parts[0])) if nested else [parts]
    return options


def _shared_prefix(options: list[_Parts]) -> _Parts:
    if min(map(len, options)) < 2:
        return ()
    columns = list(zip(*options, strict=False))
    length = next((at for at, column in enumerate(columns) if len({*column}) > 1), len(columns))
    return options[0][:length]


def _factored(node: Node) -> _Parts:
    """The parts of `node` as the regex crate simplifies them."""
    match node:
        case Concat(parts):
            return tuple(factor for part in parts for factor in _factored(part))
        case Choice(options) if all(isinstance(option, Chars) for option in options):
            return (Chars(first_chars(node)),)
        case Choice():
            sequences = _options(node)
            prefix = _shared_prefix(sequences)
            return *prefix, Choice(tuple(Concat(parts[len(prefix) :]) for parts in sequences))
        case Repeat(most=0):
            return ()
        case Repeat(body, 1, 1):
            return _factored(body)
        case Repeat(body, least, most, greedy):
            return (Repeat(concat(_factored(body)), least, most, greedy),)
    return (node,)


def has_guarded_dot_loop(root: Node) -> bool:
    r"""Oniguruma tries a pattern that opens with .* once a line, even if \B or the like failed."""
    openings = _dot_openings(root, (), looped=False)
    if openings is None:
        return False
    # It knows to keep trying after a lookbehind, but forgets that among alternatives.
    if len(openings) == 1 and any(isinstance(g, Look) and g.behind for g in openings[0][0]):
        return False
    return not all(
        guard == anchors.TEXT_START
        or (guard == anchors.line_start("oniguruma") and dot is anchors.NOT_NEWLINE)
        for guards, dot in openings
        for guard in guards
    )


def _dot_openings(node: Node, guards: _Parts, looped: bool) -> list[tuple[_Parts, Node]] | None:
    """Each greedy loop over a dot that opens `node`, with the assertions that come before it.

    None if `node` can open in another way.
    """
    match node:
        case Concat(parts):
            for at, part in enumerate(parts):
                if not is_assertion(part):
                    return _dot_openings(part, guards + parts[:at], looped=False)
        case Choice(options):
            found = [_dot_openings(option, guards, looped=False) for option in options]
            return [each for openings in found for each in openings or ()] if all(found) else None
        case Repeat(body, _, most, greedy):
            return _dot_openings(body, guards, looped or (greedy and most is None))
        case Atomic(body):
            return _dot_openings(body, guards, looped=False)
        case Chars() if looped and (node is anchors.ANY or node is anchors.NOT_NEWLINE):
            return [(guards, node)]
    return None
