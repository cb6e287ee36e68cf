"""`tok.pad`: pads rows that are encoded already, as a DataLoader's `collate_fn` must."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isotok._native import Engine, Rows
from isotok.arguments import listed, string
from isotok.encoding import IGNORED
from isotok.errors import InputError, InputTypeError
from isotok.model_inputs.options import Request
from isotok.model_inputs.result import ModelInputs, shaped, tensor

# The ends of the names that transformers' collators and models give to labels.
_LABELS = "label", "labels", "label_ids"


def pad(engine: Engine, encoded: Any, request: Request) -> ModelInputs:
    columns = _columns(encoded)
    ids = [_numbers("input_ids", row) for row in columns["input_ids"]]
    if any(row.ndim != 1 for row in ids):
        raise InputTypeError("input_ids must be a list of rows; put a single row in a list.")
    lengths = [len(row) for row in ids]
    tensors = request.tensors or _kind_of_rows(columns["input_ids"])
    rows = engine.lay_out_lengths(lengths, None, request.plan)
    inputs = ModelInputs()
    for name, column in columns.items():
        if len(column) != len(ids):
            raise InputError(
                f"{name} has {len(column):,} rows, but input_ids has {len(ids):,}; "
                f"give it for every row, or leave {name} out."
            )
        values = ids if name == "input_ids" else [_numbers(name, row) for row in column]
        if _is_about_whole_rows(name, values):
            each = np.array(values)
            inputs[name] = tensor(each, tensors) if tensors else each.tolist()
        elif _is_about_tokens(values, lengths):
            inputs[name] = shaped(spread(values, _filler(name, request), rows), rows, tensors)
        else:
            raise InputError(
                f"{name} has neither one number for each row nor one for each id. Give each token "
                "its word's label by word_ids(); collate targets of their own length with "
                f"transformers' DataCollatorForSeq2Seq; or leave {name} out."
            )
    if "attention_mask" not in inputs and "attention_mask" in dict(request.fields):
        inputs["attention_mask"] = shaped(rows.flat("attention_mask"), rows, tensors)
    return inputs


def _kind_of_rows(ids: list[Any]) -> str | None:
    """As in transformers, arrays and tensors stay what they are."""
    return {"numpy": "np", "torch": "pt"}.get(type(ids[0]).__module__) if ids else None


def _is_about_whole_rows(name: str, values: list[NDArray[Any]]) -> bool:
    """A number, or a score for each class, even if a row happens to have as many ids."""
    if len({row.shape for row in values}) != 1:
        return False
    return values[0].ndim == 0 or (name.endswith(_LABELS) and values[0].dtype.kind == "f")


def _is_about_tokens(values: list[NDArray[Any]], lengths: list[int]) -> bool:
    """A value for each id, and all of one shape."""
    if [row.shape[:1] for row in values] != [(length,) for length in lengths]:
        return False
    return len({row.shape[1:] for row in values if len(row)}) <= 1


def _filler(name: str, request: Request) -> int:
    if name == "input_ids":
        return request.plan.pad_id
    return IGNORED if name.endswith(_LABELS) else int(name == "special_tokens_mask")


def spread(values: list[NDArray[Any]], filler: int, rows: Rows) -> NDArray[Any]:
    """Each text's values at its tokens' places in `rows`, and `filler` at the other places."""
    filled = [row for row in values if len(row)]
    last = np.full((1, *(filled[0].shape[1:] if filled else ())), filler, np.int64)
    return np.take(np.concatenate([*filled, last]), rows.flat("token_indices"), axis=0)


def _columns(encoded: Any) -> dict[str, list[Any]]:
    if not isinstance(encoded, Mapping):
        rows = listed("encoded", encoded, "a list of lists of ids, a list of dicts, or a dict")
        if not (rows and all(isinstance(row, Mapping) for row in rows)):
            return {"input_ids": rows}
        names = dict.fromkeys(name for row in rows for name in row)
        encoded = {name: [row[name] for row in rows if name in row] for name in names}
    if "input_ids" not in encoded:
        raise InputError("there are no input_ids to pad; pass what tok(...) returned.")
    return {
        string("A column's name", name): listed(name, column, "a list of rows")
        for name, column in encoded.items()
    }


def _numbers(name: str, row: Any) -> NDArray[Any]:
    try:
        values = np.asarray(row)
    except (TypeError, ValueError, RuntimeError):
        values = np.asarray(None)
    if values.dtype.kind in "biu" or not values.size:
        return values.astype(np.int64)
    if values.dtype.kind == "f" and name != "input_ids":
        # As torch would make of Python's floats.
        return values if hasattr(row, "dtype") else values.astype(np.float32)
    way_out = "pass the ids that tok(...) gave" if name == "input_ids" else "leave it out"
    raise InputTypeError(f"{name} holds what is no integer, so it cannot be padded; {way_out}.")
