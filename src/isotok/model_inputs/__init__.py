"""Texts as a model takes them: template applied, truncated, padded, with masks."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from isotok.arguments import listed
from isotok.encoding import Batch
from isotok.errors import InputError, InputTypeError
from isotok.extras import require
from isotok.guarded_text import GuardedText
from isotok.model_inputs.layout import Numbers, lay_out
from isotok.model_inputs.lost_guard import ChatOpenings as ChatOpenings
from isotok.model_inputs.options import Options, TokenToId, make_plan
from isotok.spec import Spec


class ModelInputs(dict[str, Any]):
    """A dict whose entries are attributes too, ready for `model(**inputs)`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the model inputs hold {', '.join(self)}, but no {name}.")
        return self[name]

    def to(self, device: Any) -> "ModelInputs":
        """Move the tensors to a torch device, in place."""
        if not all(hasattr(value, "to") for value in self.values()):
            raise InputError('only torch tensors have a device; pass return_tensors="pt".')
        self.update({name: value.to(device) for name, value in self.items()})
        return self


def build(
    spec: Spec, encode_batch: Callable[..., Batch], token_to_id: TokenToId, options: Options
) -> ModelInputs:
    plan = make_plan(options, spec.config, token_to_id)
    columns = _columns(options["texts"], options["pairs"])
    batches = [
        encode_batch(column, parse_special=options["parse_special"], threads=options["threads"])
        for column in columns
    ]
    fields = lay_out(spec.post_processor, batches, _takes_template(columns), plan)
    if tensors := plan.tensors:
        return ModelInputs({name: _tensor(rows, tensors) for name, rows in fields.items()})
    if isinstance(options["texts"], str):
        return ModelInputs({name: rows.ids.tolist() for name, rows in fields.items()})
    return ModelInputs({name: rows.tolist() for name, rows in fields.items()})


def _columns(texts: Any, pairs: Any) -> list[Sequence[str]]:
    """The first texts, and the second ones if there are any."""
    firsts = as_list("texts", texts)
    if pairs is None:
        if not (firsts and all(isinstance(row, tuple | list) and len(row) == 2 for row in firsts)):
            return [firsts]
        return list(zip(*firsts, strict=True))
    # transformers takes an empty second text for none, though not in a batch.
    if isinstance(texts, str) and isinstance(pairs, str) and not pairs:
        return [firsts]
    seconds = as_list("pairs", pairs)
    if isinstance(texts, str) != isinstance(pairs, str):
        raise InputTypeError("texts and pairs must both be one str, or both be lists.")
    if len(firsts) != len(seconds):
        raise InputError(
            f"there are {len(firsts):,} texts but {len(seconds):,} pairs; give one for each text."
        )
    return [firsts, seconds]


def _takes_template(columns: list[Sequence[str]]) -> Numbers:
    """1 for each row that gets the template's ids; a rendered chat has its own."""
    takes = np.ones(len(columns[0]), np.int64)
    for column in columns:
        if GuardedText in map(type, column):
            takes[[isinstance(text, GuardedText) for text in column]] = 0
    return takes


def as_list(name: str, texts: Any) -> list[Any]:
    return [texts] if isinstance(texts, str) else listed(name, texts, "a str or a list of str")


def _tensor(rows: Batch, kind: str) -> Any:
    widths = rows.starts[1:] - rows.starts[:-1]
    width = int(widths.max(initial=0))
    is_even = len(rows.ids) == len(rows) * width
    if kind == "np":
        return rows.ids.reshape(len(rows), width) if is_even else np.fromiter(rows, object)
    if not is_even:
        raise InputError(
            f"the rows have from {widths.min():,} to {width:,} ids, so they make no tensor; "
            "pass padding=True, and truncation=True if a row is longer than max_length."
        )
    torch = require("torch", extra="torch", purpose='return_tensors="pt"')
    return torch.from_numpy(rows.ids.reshape(len(rows), width))
