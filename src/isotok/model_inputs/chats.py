"""`tok.chat_inputs`: a batch of conversations, with labels on what the assistant writes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from isotok._native import Engine
from isotok.arguments import listed
from isotok.chat import ChatRenderer, Options
from isotok.errors import InputError
from isotok.model_inputs.options import Request
from isotok.model_inputs.padding import IGNORED, spread
from isotok.model_inputs.plan import Plan
from isotok.model_inputs.result import ModelInputs, shaped
from isotok.model_inputs.texts import gather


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
    batch = listed("conversations", conversations, "a list of lists of messages")
    is_batch = not batch or isinstance(batch[0], list | tuple | np.ndarray | Iterator)
    # Each conversation reads them again.
    options = options._replace(
        tools=_kept(options.tools), parse_special=_kept(options.parse_special)
    )
    rendered = []
    for number, messages in enumerate(batch if is_batch else [batch]):
        try:
            if has_labels:
                rendered.append(renderer.render_labelled(messages, options))
            else:
                rendered.append((renderer.render(messages, options), []))
        except InputError as error:
            if len(batch) > 1 and is_batch:
                error.args = (f"conversation {number}: {error}",)
            raise
    texts = [text for text, _ in rendered]
    rows = engine.lay_out(texts, None, request.plan, threads, request.has_offsets)
    inputs = gather(rows, request, is_batch)
    if has_labels:
        from isotok.chat.labels import label_mask

        # A token's label must not depend on where truncation cuts, so the masks are of whole texts.
        whole = engine.lay_out(texts, None, Plan(), threads, True)
        offsets = np.split(whole.flat("offset_mapping"), np.cumsum(whole.widths(), dtype=np.int64))
        masks = [label_mask(offsets[i], spans, text) for i, (text, spans) in enumerate(rendered)]
        labels = np.where(spread(masks, 0, rows), rows.flat("input_ids"), IGNORED)
        is_one_list = not (is_batch or request.tensors or request.plan.overflows)
        inputs["labels"] = labels.tolist() if is_one_list else shaped(labels, rows, request.tensors)
    return inputs


def _kept(value: Any) -> Any:
    return list(value) if isinstance(value, Iterator) else value
