"""Truncates encoded texts, puts them into the template and pads them, for all rows at once.

BERT's template for a pair has 3 ids of its own, so max_length=8 leaves room for 5. Texts of 6 and
4 ids keep 3 and 2: half each, and the odd place to the longer. A shorter row is padded:

    [CLS]  a  a      a  [SEP]  b      b      [SEP]
    [CLS]  a  [SEP]  b  [SEP]  [PAD]  [PAD]  [PAD]

Only lengths are worked out until the end, when each part is copied into all its rows in one step.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.encoding import Batch
from isotok.errors import InputError
from isotok.model_inputs.options import Plan
from isotok.spec import PostProcessor, TemplatePart

Numbers = NDArray[np.int64]


class _Column(NamedTuple):
    """One part of the template, in every row: row `i` has `lengths[i]` ids from `starts[i]` on."""

    ids: NDArray[Any]
    starts: Numbers
    lengths: Numbers


def lay_out(
    post_processor: PostProcessor, batches: list[Batch], takes_template: Numbers, plan: Plan
) -> dict[str, Batch]:
    """`input_ids` and each mask, as 64-bit integers."""
    kept = [batch.starts[1:] - batch.starts[:-1] for batch in batches]
    if plan.truncation:
        adds = plan.add_special_tokens and bool(takes_template.any())
        room = post_processor.room("max_length", plan.max_length, len(batches), adds)
        kept = _truncated(kept, np.where(takes_template, room, plan.max_length), plan.truncation)
    texts = [
        _Column(batch.ids, batch.starts[1:] - n if plan.truncates_left else batch.starts[:-1], n)
        for batch, n in zip(batches, kept, strict=True)
    ]
    zeros = np.zeros(len(takes_template), np.int64)
    columns = post_processor.arrange(
        texts,
        plan.add_special_tokens,
        lambda ids: _Column(np.array(ids, np.int64), zeros, takes_template * len(ids)),
    )
    lengths = sum((column.lengths for column, _ in columns), zeros)
    return _fill(columns, lengths, plan)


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
    lengths = [length * (room > 0) for length in lengths]
    excess = np.maximum(np.sum(lengths, axis=0) - room, 0)
    target = int(strategy == "only_second")
    available = lengths[target] if target < len(lengths) else 0
    if len(short := np.flatnonzero((excess > 0) & (excess >= available))):
        raise InputError(
            f"row {short[0]} is {excess[short[0]]:,} tokens too long, and truncation={strategy!r} "
            'would leave nothing of that text; raise max_length, or use "longest_first".'
        )
    return [length - excess * (index == target) for index, length in enumerate(lengths)]


def _fill(
    columns: list[tuple[_Column, TemplatePart]], lengths: Numbers, plan: Plan
) -> dict[str, Batch]:
    widths = lengths
    if plan.padding:
        width = plan.max_length if plan.padding == "max_length" else int(lengths.max(initial=0))
        widths = np.maximum(lengths, width + -width % plan.multiple)
    starts = np.concatenate(([0], widths)).cumsum()
    size = starts[-1]
    fields: dict[str, NDArray[Any]] = {"input_ids": np.full(size, plan.pad_id, np.int64)}
    fields |= {name: np.full(size, name == "special_tokens_mask", np.int64) for name in plan.masks}
    cursors = starts[1:] - (lengths if plan.pads_left else widths)
    for column, part in columns:
        before = np.cumsum(column.lengths) - column.lengths
        counter = np.arange(column.lengths.sum())
        places = counter + np.repeat(cursors - before, column.lengths)
        values = {
            "input_ids": column.ids[counter + np.repeat(column.starts - before, column.lengths)],
            "token_type_ids": part.type_id,
            "attention_mask": 1,
            "special_tokens_mask": isinstance(part.content, tuple),
        }
        for name, flat in fields.items():
            flat[places] = values[name]
        cursors += column.lengths
    return {name: Batch(flat, starts) for name, flat in fields.items()}
