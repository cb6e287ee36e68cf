"""What a call returns, as lists, arrays or tensors."""

from itertools import accumulate, pairwise
from typing import Any

from isotok._native import Rows
from isotok.encoding import row_index
from isotok.errors import InputError
from isotok.extras import require
from isotok.model_inputs.options import Request

_ORIGINS = "word_ids", "sequence_ids"


class ModelInputs(dict[str, Any]):
    """A dict whose entries are attributes too, ready for `model(**inputs)`."""

    # Where the tokens came from. Rows work that out when asked; a pickle holds the answers.
    _origins: Rows | dict[str, list[list[int | None]]]
    __slots__ = ("__dict__", "_origins")

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the model inputs hold {', '.join(self)}, but no {name}.")
        return self[name]

    def __getstate__(self) -> tuple[Any, Any]:
        rows = getattr(self, "_origins", None)
        origins = {name: rows.lists(name) for name in _ORIGINS} if isinstance(rows, Rows) else rows
        return vars(self), {"_origins": origins}

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token of a row, the number of its word in its text, or None."""
        return self._origin("word_ids", batch_index)

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        """For each token of a row: 0 if it is of the first text, 1 if of the second, or None."""
        return self._origin("sequence_ids", batch_index)

    def to(self, device: Any) -> "ModelInputs":
        """Move the tensors to a torch device, in place."""
        if not all(hasattr(value, "to") for value in self.values()):
            raise InputError('only torch tensors have a device; pass return_tensors="pt".')
        self.update({name: value.to(device) for name, value in self.items()})
        return self

    def _origin(self, name: str, batch_index: int) -> list[int | None]:
        rows: Rows | dict[str, list[Any]] | None = getattr(self, "_origins", None)
        if rows is None:
            raise InputError(f"padded ids have no {name}; ask the result of tok(...) for them.")
        if isinstance(rows, Rows):
            return rows.row(name, row_index(batch_index, len(rows)))
        return list(rows[name][row_index(batch_index, len(rows[name]))])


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


def shaped(flat: Any, rows: Rows, tensors: str | None) -> Any:
    """An array with an entry for each place of `rows`, as the caller wants it."""
    import numpy as np

    if tensors and rows.width is not None:
        return tensor(flat.reshape(len(rows), rows.width, *flat.shape[1:]), tensors)
    widths = rows.widths()
    if tensors == "pt":
        raise InputError(
            f"the rows have from {min(widths):,} to {max(widths):,} ids, so they make no tensor; "
            "pass padding=True, and truncation=True if a row is longer than max_length."
        )
    parts = by_row(flat, rows)
    return np.fromiter(parts, object) if tensors else [part.tolist() for part in parts]


def by_row(flat: Any, rows: Rows) -> list[Any]:
    edges = accumulate(rows.widths(), initial=0)
    return [flat[start:end] for start, end in pairwise(edges)]


def tensor(values: Any, kind: str) -> Any:
    if kind == "np":
        return values
    return require("torch", extra="torch", purpose='return_tensors="pt"').from_numpy(values)
