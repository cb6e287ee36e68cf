"""Which characters and tokens of a rendered conversation the assistant writes."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isotok.chat import provenance
from isotok.chat.outline import GIVEN, SAID, outline
from isotok.chat.turn_format import TurnFormat, undecided
from isotok.encoding import Span
from isotok.errors import UnsupportedError
from isotok.guarded_text import GuardedText, excerpt
from isotok.prefixes import shared_length

_GENERATED_ALONE = bytes(byte & provenance.GENERATED for byte in range(256))
_SET_RUN = re.compile(b"[^\0]+")


def generated_spans(text: str) -> list[Span]:
    """What the template put between its `{% generation %}` tags."""
    generated = provenance.provenance_of(text).translate(_GENERATED_ALONE)
    spans = [run.span() for run in _SET_RUN.finditer(generated)]
    shape = outline(text)
    for start, end in spans:
        if (given := shape.find(GIVEN, start, end)) >= 0:
            raise undecided(f"its generation tags hold another speaker's {_quote(text, given)}")
    return spans


def assistant_spans(text: str, roles: Sequence[Any], form: TurnFormat) -> list[Span]:
    """From each header to its turn's end, checked against whose characters lie where."""
    shape = outline(text)
    spans = list(_turns(shape, form, is_open=roles[-1] == "assistant"))
    edges = [0, *(edge for span in spans for edge in span), len(shape)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if (said := shape.find(SAID, start, end)) >= 0:
            raise undecided(f"no header opens, or nothing ends, the turn with {_quote(text, said)}")
    # An empty message has no character to check.
    if len(spans) < sum(role == "assistant" for role, _ in groupby(roles)):
        raise undecided("it leaves out an assistant's message, or that message's header or end")
    return [(start, end) for start, end in spans if start < end]


def _turns(shape: str, form: TurnFormat, is_open: bool) -> Iterator[Span]:
    """`is_open` if the last turn may run to the end of the text."""
    preamble, position = shared_length(shape, form.preamble), 0
    is_first = True
    while header := form.headers.search(shape, position):
        position, follows_tool = header.end(), header.lastindex == 2
        if position <= preamble or (is_first and follows_tool):
            continue
        start = _after(shape, position, form.prefills[follows_tool])
        given = shape.find(GIVEN, start)
        matches = form.inside.finditer(shape, start, given if given >= 0 else len(shape))
        match = next((match for match in matches if match.lastgroup), None)
        if match and match.lastgroup == "end":
            end = match.end()
        # Where a user's closing tag is the header, as `[/INST]` is, no reply need follow it.
        elif match and shape.find(SAID, start, match.start()) >= 0:
            end = start + len(shape[start : match.start()].rstrip())
        elif not match and given < 0 and is_open:
            end = start + len(shape[start:].rstrip())
        else:
            continue
        yield start, end
        # A header may begin with the tag that ends the turn before it.
        position, is_first = match.start() if match else len(shape), False


def _after(shape: str, position: int, prefill: Sequence[str]) -> int:
    for atom in prefill:
        if not shape.startswith(atom, position):
            break
        position += len(atom)
    return position


def label_mask(
    offsets: NDArray[Any], spans: Sequence[Span], text: GuardedText
) -> NDArray[np.bool_]:
    """Which tokens hold a character of the sorted `spans`. `offsets` has a row for each token.

    A token may begin in its header, as a word's space does, but not in another speaker's words.
    """
    starts, ends = np.asarray(offsets, np.int64).reshape(-1, 2).T
    # The last span stands for "none", which no token reaches.
    bounds = np.array([*spans, (len(text), len(text) + 1)], np.int64)
    first, last = bounds[np.searchsorted(bounds[:, 1], starts, side="right")].T
    mask: NDArray[np.bool_] = ends > first
    for index in np.flatnonzero(mask & ((starts < first) | (ends > last))):
        for start, end in ((starts[index], first[index]), (last[index], ends[index])):
            outside = excerpt(text, int(start), int(max(start, end)))
            if any(outside[a:b].strip() for a, b in getattr(outside, "literal", ())):
                raise UnsupportedError(
                    f"the token {text[starts[index] : ends[index]]!r} joins the assistant's text "
                    "with another speaker's, so it has no right label; pass a chat_template= that "
                    "writes a control token between them."
                )
    return mask


def _quote(text: str, start: int) -> str:
    return repr(str.__getitem__(text, slice(start, start + 30)))
