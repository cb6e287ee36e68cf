"""Shapes that tiktoken's regex engines rewrite into something that matches differently.

Whether a rewrite fires depends on details of those engines, so the parser refuses the shapes. Each
test errs towards refusing, but lets through the forms for which the rewrite changes nothing.
"""

from collections.abc import Sequence

from isotok.pattern.nodes import Chars, Choice, Concat, Node, Repeat
from isotok.pattern.shape import can_be_empty, children, concat, first_chars, is_assertion, parts_of
from isotok.unicode.charset import intersection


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


def _is_settled(part: Node, rests: list[tuple[Node, ...]]) -> bool:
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


def _options(choice: Choice) -> list[tuple[Node, ...]]:
    options: list[tuple[Node, ...]] = []
    for parts in map(_factored, choice.options):
        nested = len(parts) == 1 and isinstance(parts[0], Choice)
        options += map(parts_of, children(parts[0])) if nested else [parts]
    return options


def _shared_prefix(options: list[tuple[Node, ...]]) -> tuple[Node, ...]:
    if min(map(len, options)) < 2:
        return ()
    columns = list(zip(*options, strict=False))
    length = next((at for at, column in enumerate(columns) if len({*column}) > 1), len(columns))
    return options[0][:length]


def _factored(node: Node) -> tuple[Node, ...]:
    """The parts of `node` as the regex crate simplifies them."""
    match node:
        case Concat(parts):
            return tuple(piece for part in parts for piece in _factored(part))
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
