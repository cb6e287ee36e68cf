"""Respelling a split pattern for the other reference, with proof that its meaning is kept."""

import re
from contextlib import suppress

from isotok.compile.pattern.nodes import Atomic, Chars, Choice, Concat, Node, Repeat
from isotok.compile.pattern.parse import parse
from isotok.compile.pattern.shape import can_be_empty
from isotok.errors import IsotokError, UnsupportedError, brief
from isotok.spec import Dialect, Pattern
from isotok.unicode import charset

_ATOM = r"\\[pP]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]"
# Escapes and brackets are matched whole so that a `$` or `^` inside one is left alone.
_TIKTOKEN_ONLY = re.compile(rf"(?P<repeat>(?:{_ATOM}|\w)\{{[0-9,]+\}})\+|{_ATOM}|[$^]")
_ANCHORS = {"$": r"\z", "^": r"\A"}


def respell(pattern: Pattern, dialect: Dialect) -> str:
    """A source that parses in `dialect` to the same tree as `pattern` does in its own."""
    tree = parse(pattern)
    if can_be_empty(tree):
        raise UnsupportedError(
            f"its pattern {brief(pattern.source)} can match the empty string, which tiktoken and "
            "tokenizers treat differently"
        )
    for source in (pattern.source, _TIKTOKEN_ONLY.sub(_portable, pattern.source)):
        with suppress(IsotokError):
            if parse(Pattern(source, dialect)) == tree:
                return source
    raise UnsupportedError(
        f"its pattern {brief(pattern.source)} means something else in the {dialect} dialect"
    )


def _portable(match: re.Match[str]) -> str:
    return f"(?>{match['repeat']})" if match["repeat"] else _ANCHORS.get(match[0], match[0])


def keeping_gaps(source: str) -> str:
    """A tiktoken pattern that also matches each gap that `source` skips, as one piece.

    `a+` drops the "xy" of "aaxya"; the result keeps it, as tokenizers' `Isolated` does.
    """
    if _sure_starts(parse(Pattern(source, "tiktoken"))) == charset.EVERYTHING:
        return source
    return rf"(?:{source})|(?:(?!{source})[\s\S])+"


def _sure_starts(node: Node) -> charset.CharSet:
    """Characters at which `node` matches whatever surrounds them. It may miss some."""
    match node:
        case Chars(chars):
            return chars
        case Choice(options):
            return charset.union(*map(_sure_starts, options))
        case Atomic(body) | Repeat(body, least=0 | 1):
            return _sure_starts(body)
        case Concat(parts):
            needed = [n for n, part in enumerate(parts) if not _optional(part)]
            # Optional parts before the needed one give back what they took, unless atomic.
            if len(needed) == 1 and not any(isinstance(p, Atomic) for p in parts[: needed[0]]):
                return _sure_starts(parts[needed[0]])
    return ()


def _optional(node: Node) -> bool:
    if isinstance(node, Atomic):
        return _optional(node.body)
    return isinstance(node, Repeat) and node.least == 0
