"""Takes a token's outer spaces out of its span: "Ġworld" at (5, 11) gets (6, 11)."""

from collections.abc import Sequence

from isotok import spec, unicode
from isotok.encoding import Span
from isotok.spec.byte_alphabet import ALPHABET


def trim_spans(trim: spec.TrimOffsets, tokens: Sequence[str], spans: Sequence[Span]) -> list[Span]:
    trimmed, spaces = [], ALPHABET[0x20] + unicode.white_space()
    for index, (token, (start, end)) in enumerate(zip(tokens, spans, strict=True)):
        leading = len(token) - len(token.lstrip(spaces))
        trailing = len(token) - len(token.rstrip(spaces))
        # The space that the pre-tokenizer put in front is not in the text.
        if leading and not (leading == 1 and trim.add_prefix_space and 0 in (index, start)):
            start = min(start + leading, end)
        if 0 < trailing <= end:
            end = max(end - trailing, start)
        trimmed.append((start, end))
    return trimmed
