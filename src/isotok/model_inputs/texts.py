"""`tok(...)`: from the caller's texts to the model's inputs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from isotok._native import Engine
from isotok.arguments import listed
from isotok.errors import InputTypeError
from isotok.model_inputs.lost_guard import ChatOpenings
from isotok.model_inputs.options import Requests
from isotok.model_inputs.result import ModelInputs, gather
from isotok.spec import Spec
from isotok.threads import checked_threads

if TYPE_CHECKING:
    from isotok.chat import ChatRenderer


class TextInputs:
    def __init__(
        self,
        engine: Engine,
        skeleton: Spec,
        requests: Requests,
        renderer: "Callable[[], ChatRenderer]",
    ) -> None:
        self._engine, self._requests = engine, requests
        self._openings = (
            ChatOpenings(skeleton, renderer) if skeleton.config.chat_templates else None
        )

    def encode(
        self,
        texts: Any,
        pairs: Any,
        options: tuple[Any, ...],
        threads: int | None,
        checks_guards: bool,
    ) -> ModelInputs:
        """With `checks_guards`, it refuses a rendered chat that has lost its guard."""
        request = self._requests.resolve(options)
        plan = request.plan
        firsts, seconds, is_batch = _columns(texts, pairs, plan.is_split_into_words)
        if self._openings and checks_guards:
            self._openings.refuse_among(firsts)
        threads = None if threads is None else checked_threads(threads)
        rows = self._engine.lay_out(firsts, seconds, plan, threads, request.has_offsets)
        return gather(rows, request, is_batch)


def _columns(texts: Any, pairs: Any, are_words: bool) -> tuple[list[Any], list[Any] | None, bool]:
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
