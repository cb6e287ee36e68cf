"""The shapes in which ids arrive: one id, a row or rows, in lists, arrays or tensors."""

from collections.abc import Sequence
from operator import index
from typing import Any

from isotok._native import Vocabulary
from isotok.arguments import wrong_type
from isotok.encoding import IGNORED
from isotok.errors import InputError, brief


def rereadable(ids: Any) -> Any:
    """`ids` as the native table reads them best, and can read them twice. One id becomes a row."""
    # A tensor is slow to walk, and its rows of one id would pass for ids.
    if hasattr(ids, "detach") or getattr(ids, "ndim", None) == 0:
        ids = ids.tolist()
    if isinstance(ids, int):
        return [ids]
    return list(ids) if hasattr(ids, "__next__") else ids


def is_row(item: object) -> bool:
    return isinstance(item, list | tuple | range) or getattr(item, "ndim", 0) > 0


def has_rows(ids: Any) -> bool:
    if isinstance(ids, list | tuple):
        return len(ids) > 0 and is_row(ids[0])
    return getattr(ids, "ndim", 0) > 1


def one_row(ids: Any) -> Any:
    """A batch of one, as `generate` has it, counts as its row."""
    if not has_rows(ids := rereadable(ids)):
        return ids
    if len(ids) != 1:
        raise InputError(f"the ids have {len(ids)} rows, but make one text here; pass one row.")
    return rereadable(ids[0])


def known_ids(ids: Sequence[int], vocabulary: Vocabulary, skip_unknown: bool) -> list[int]:
    size, token = vocabulary.size, vocabulary.token
    known = []
    for item in ids:
        try:
            token_id = index(item)
        except TypeError:
            raise wrong_type("ids", "integers", item) from None
        if 0 <= token_id < size and token(token_id) is not None:
            known.append(token_id)
        elif not skip_unknown:
            what = "masked labels" if token_id == IGNORED else "a model's padded rows"
            raise InputError(
                f"id {brief(token_id)} is not a token of this vocabulary, whose ids run from 0 to "
                f"{size - 1}; to pass over {what}, set skip_unknown_ids=True "
                "(--skip-unknown-ids on the command line)."
            ) from None
    return known
