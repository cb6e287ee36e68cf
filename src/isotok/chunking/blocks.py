"""A long text in parts that give the whole text's result, so that Ctrl-C can act between them."""

from collections.abc import Iterator

from isotok._native import Engine
from isotok.arguments import has_surrogate

_BLOCK = 1 << 17


def blocks(engine: Engine, text: str, between_pieces: bool) -> Iterator[tuple[str, bool]]:
    """Each part, and whether it continues the one before."""
    # An error must name a surrogate's index in the whole text.
    if type(text) is not str or len(text) < 2 * _BLOCK or has_surrogate(text):
        yield text, False
        return
    start = 0
    while start < len(text):
        end = engine.next_cut(text, start + _BLOCK, between_pieces)
        yield text[start:end], start > 0
        start = end
