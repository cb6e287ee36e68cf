"""`tok.chat_inputs`: a batch of conversations, with labels on what the assistant writes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from isotok._native import Engine
from isotok.chat import ChatRenderer, Options
from isotok.chat.labels import label_mask
from isotok.encoding import IGNORED
from isotok.errors import InputError, UnsupportedError
from isotok.model_inputs import chat_records
from isotok.model_inputs.options import Request
from isotok.model_inputs.padding import spread
from isotok.model_inputs.plan import Plan
from isotok.model_inputs.result import ModelInputs, by_row, gather, shaped


def chat_inputs(
    engine: Engine,
    renderer: ChatRenderer,
    conversations: Any,
    options: Options,
    request: Request,
    has_labels: bool,
    threads: int | None,
) -> ModelInputs:
    if request.plan.is_split_into_words:
        raise InputError("a conversation is not split into words; leave is_split_into_words out.")
    batch, is_batch = chat_records.batch_of(conversations)
    # Each conversation reads them again.
    options = options._replace(
        tools=_kept(options.tools), parse_special=_kept(options.parse_special)
    )
    rendered = []
    for number, messages in enumerate(batch):
        try:
            if has_labels:
                rendered.append(chat_records.render_labelled(renderer, messages, options))
            else:
                rendered.append((chat_records.render(renderer, messages, options), []))
        except (InputError, UnsupportedError) as error:
            if len(batch) > 1:
                error.args = (f"conversation {number}: {error}",)
            raise
    texts = [text for text, _ in rendered]
    if not has_labels:
        rows = engine.lay_out(texts, None, request.plan, threads, request.has_offsets)
        return gather(rows, request, is_batch)
    # A token's label must not depend on where truncation cuts, so the masks are of whole texts.
    rows = engine.lay_out(texts, None, Plan(), threads, True)
    offsets = by_row(rows.flat("offset_mapping"), rows)
    masks = [label_mask(offsets[i], spans, text) for i, (text, spans) in enumerate(rendered)]
    rows.rearrange(request.plan)
    inputs, kept = gather(rows, request, is_batch), spread(masks, 0, rows)
    if not request.plan.overflows:
        _refuse_cut_answers(masks, by_row(kept, rows))
    labels = np.where(kept, rows.flat("input_ids"), IGNORED)
    is_one_list = not (is_batch or request.tensors or request.plan.overflows)
    inputs["labels"] = labels.tolist() if is_one_list else shaped(labels, rows, request.tensors)
    return inputs


def _refuse_cut_answers(masks: list[Any], kept: list[Any]) -> None:
    """A batch of rows without labels has the loss NaN."""
    for number, mask in enumerate(masks):
        if not kept[number].any() and mask.any():
            raise InputError(
                f"conversation {number}: truncation cuts off all that the assistant writes; raise "
                f'max_length to {len(mask):,}, pass truncation_side="left", or leave it out.'
            )


def _kept(value: Any) -> Any:
    return list(value) if isinstance(value, Iterator) else value
