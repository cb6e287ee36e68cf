"""Puts encoded texts into the template, truncates and pads them, for all rows at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isotok.encoding import Batch
from isotok.errors import InputError
from isotok.model_inputs.options import Plan
from isotok.spec import TemplatePart

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class _Segment:
    """One part of the template, in every row: row `i` has `lengths[i]` ids from `starts[i]` on."""

    ids: NDArray[Any]
    starts: Numbers
    lengths: Numbers
    part: TemplatePart


def lay_out(
    parts: Sequence[TemplatePart], batches: list[Batch], takes_template: Numbers, plan: Plan
) -> tuple[dict[str, Numbers], Numbers]:
    """Each field with its rows end to end, and the width of each row."""
    segments = _segments(parts, batches, takes_template, plan)
    lengths = sum((segment.lengths for segment in segments), np.zeros(len(batches[0]), np.int64))
    widths = _padded_widths(lengths, plan)
    return _fill(segments, lengths, widths, plan), widths


def _segments(
    parts: Sequence[TemplatePart], batches: list[Batch], takes_template: Numbers, plan: Plan
) -> list[_Segment]:
    kept = [np.diff(batch.starts) for batch in batches]
    if plan.truncation:
        fixed = sum(len(part.content) for part in parts if isinstance(part.content, tuple))
        if fixed > plan.max_length and takes_template.any():
            raise InputError(
                f"max_length={plan.max_length} is less than the {fixed} tokens that the template "
                "adds; raise it, or pass add_special_tokens=False."
            )
        kept = _truncated(kept, plan.max_length - fixed * takes_template, plan.truncation)
    zeros = np.zeros_like(kept[0])
    segments = []
    for part in parts:
        if isinstance(part.content, tuple):
            ids = np.array(part.content, np.int64)
            segments.append(_Segment(ids, zeros, takes_template * len(ids), part))
        else:
            column = "AB".index(part.content)
            batch, lengths = batches[column], kept[column]
            starts = batch.starts[1:] - lengths if plan.truncates_left else batch.starts[:-1]
            segments.append(_Segment(batch.ids, starts, lengths, part))
    return segments


def _truncated(lengths: list[Numbers], room: Numbers, strategy: str) -> list[Numbers]:
    """How many ids of each text stay."""
    if strategy == "longest_first" and len(lengths) == 1:
        return [np.minimum(lengths[0], room)]
    if strategy == "longest_first":
        # Each text may have half the room, and what the other leaves. The odd place goes to the
        # longer text, or to the second of two equal ones.
        first, second = lengths
        share = (room + (first > second)) // 2
        first = np.minimum(first, np.maximum(share, room - second))
        return [first, np.minimum(second, room - first)]
    # Without any room, both texts go whatever the strategy.
    lengths = [column * (room > 0) for column in lengths]
    excess = np.maximum(np.sum(lengths, axis=0) - room, 0)
    target = int(strategy == "only_second")
    available = lengths[target] if target < len(lengths) else 0
    if len(short := np.flatnonzero((excess > 0) & (excess >= available))):
        raise InputError(
            f"row {short[0]} is {excess[short[0]]:,} tokens too long, and truncation={strategy!r} "
            'would leave nothing of that text; raise max_length, or use "longest_first".'
        )
    return [column - excess * (index == target) for index, column in enumerate(lengths)]


def _padded_widths(lengths: Numbers, plan: Plan) -> Numbers:
    if not plan.padding:
        return lengths
    width = plan.max_length if plan.padding == "max_length" else int(lengths.max(initial=0))
    return np.maximum(lengths, width + -width % plan.multiple)


def _fill(
    segments: list[_Segment], lengths: Numbers, widths: Numbers, plan: Plan
) -> dict[str, Numbers]:
    size = int(widths.sum())
    fields = {"input_ids": np.full(size, plan.pad_id, np.int64)}
    fields |= {name: np.full(size, name == "special_tokens_mask", np.int64) for name in plan.masks}
    cursors = np.cumsum(widths) - (lengths if plan.pads_left else widths)
    for segment in segments:
        before = np.cumsum(segment.lengths) - segment.lengths
        counter = np.arange(segment.lengths.sum())
        places = counter + np.repeat(cursors - before, segment.lengths)
        values = {
            "input_ids": segment.ids[counter + np.repeat(segment.starts - before, segment.lengths)],
            "token_type_ids": segment.part.type_id,
            "attention_mask": 1,
            "special_tokens_mask": isinstance(segment.part.content, tuple),
        }
        for name, flat in fields.items():
            flat[places] = values[name]
        cursors += segment.lengths
    return fields
