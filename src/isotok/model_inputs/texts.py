"""`tok(...)`: from the caller's texts to the model's inputs."""

from typing import Any

from isotok._native import Rows
from isotok.arguments import listed
from isotok.errors import InputTypeError
from isotok.model_inputs.options import Request
from isotok.model_inputs.result import ModelInputs, shaped, tensor


def columns(texts: Any, pairs: Any, are_words: bool) -> tuple[list[Any], list[Any] | None, bool]:
    """The first texts, the second ones if there are any, and whether they came as a batch."""
    if type(texts) is list and pairs is None and texts and type(texts[0]) is str and not are_words:
        return texts, None, True
    firsts, is_batch = _column("texts", texts, are_words)
    if pairs is None:
        if firsts and all(_is_pair(row, are_words) for row in firsts):
            return [row[0] for row in firsts], [row[1] for row in firsts], True
        return firsts, None, is_batch
    seconds, are_batch = _column("pairs", pairs, are_words)
    if is_batch != are_batch:
        raise InputTypeError("texts and pairs must both be one str, or both be lists.")
    # The engine would take it for a text without a pair.
    if type(None) in map(type, seconds):
        raise InputTypeError("each of pairs must be a str, not NoneType.")
    # transformers takes an empty second text for none, though not in a batch.
    return firsts, seconds if is_batch or seconds[0] else None, is_batch


def gather(rows: Rows, request: Request, is_batch: bool) -> ModelInputs:
    plan, tensors, fields, _ = request
    inputs = ModelInputs()
    inputs._origins = rows
    if not tensors:
        for name, field in fields:
            inputs[name] = rows.lists(field) if is_batch or plan.overflows else rows.row(field, 0)
    elif not rows.put_arrays(inputs, fields):
        inputs.update({name: shaped(rows.flat(field), rows, tensors) for name, field in fields})
    elif tensors == "pt":
        inputs.update({name: tensor(array, tensors) for name, array in inputs.items()})
    if plan.overflows:
        samples: Any = rows.samples()
        if tensors:
            import numpy as np

            samples = tensor(np.array(samples, np.int64), tensors)
        inputs["overflow_to_sample_mapping"] = samples
    return inputs


def _column(name: str, texts: Any, are_words: bool) -> tuple[list[Any], bool]:
    if isinstance(texts, str):
        return [texts], False
    items = texts if type(texts) is list else listed(name, texts, "a str or a list of str")
    if are_words and (not items or isinstance(items[0], str)):
        return [items], False
    return items, True


def _is_pair(row: Any, are_words: bool) -> bool:
    is_two = isinstance(row, tuple | list) and len(row) == 2
    return is_two and row[1] is not None and not (are_words and isinstance(row[0], str))
