"""`tokenizers.decoders.DecodeStream`, which itself takes only tokenizers' own Tokenizer."""

from collections.abc import Iterable, Sequence, Sized
from typing import Any

from isotok._native import TokenTable
from isotok.arguments import wrong_type
from isotok.compat.tokenizers.inputs import RangeError, id_list, unsigned
from isotok.compat.tokenizers.pipeline import Pipeline
from isotok.compat.tokenizers.tokenizer import Tokenizer
from isotok.errors import InputError, InputTypeError, brief

_UNFINISHED = "\ufffd"
# A stream that waits for more ids than this decodes them in full.
_MOST_WAITING = 16


class DecodeStream:
    """Decodes the new ids behind those of the last text that it gave, and gives what they add.

    `isotok.Tokenizer.stream` gives each character as soon as it is certain. Here, as in tokenizers,
    a whole step waits while its last character is unfinished.
    """

    # Looked up once for each engine, and left out of copies and pickles.
    _pipeline: Pipeline | None = None
    _table: TokenTable | None = None

    def __init__(
        self, ids: Iterable[int] | None = None, skip_special_tokens: bool | None = False
    ) -> None:
        self._skips = bool(skip_special_tokens)
        # Never changed in place, so that a shallow copy goes its own way.
        self._ids: Sequence[int] = [] if ids is None else id_list(ids)
        # The text of the first `_context_size` ids, given already; None until it is needed.
        self._context: str | None = ""
        self._context_size = 0
        # The ids after those, while they are few and the context ends with a whole character.
        self._waiting: tuple[int, ...] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pipeline": None, "_table": None}

    def step(self, tokenizer: Tokenizer, id: int | Iterable[int]) -> str | None:
        """The text that `id` or a list of ids adds, or None if there is none yet."""
        if not isinstance(tokenizer, Tokenizer):
            raise wrong_type("tokenizer", "an isotok.compat.tokenizers.Tokenizer", tokenizer)
        pipeline, waiting = tokenizer.state.pipeline(True), self._waiting
        if waiting is None or type(id) is not int:
            return self._step(pipeline, _step_ids(id))
        # Where texts are concatenated, valid bytes read the same behind any such context. Invalid
        # ones do not, as they may spoil the bytes before them.
        if pipeline is not self._pipeline:
            shortcut = pipeline.core.decoder.shortcut(self._skips)
            self._pipeline, self._table = pipeline, shortcut.step_table
        new = (*waiting, id) if waiting else (id,)
        if text := None if self._table is None else self._table.step_text(new):
            self._ids, self._waiting = new, ()
            self._context, self._context_size = None, len(new)
            return text
        if text is None or len(new) > _MOST_WAITING:
            return self._step(pipeline, _step_ids(id))
        self._ids, self._waiting = (*self._ids, id), new
        return None

    def _step(self, pipeline: Pipeline, new: list[int]) -> str | None:
        decode, skips = pipeline.decode, self._skips
        waiting, self._waiting = self._waiting, None
        if self._context is None:
            self._context = decode(list(self._ids[: self._context_size]), skips)
        if self._ids and not self._context:
            text = decode(list(self._ids), skips)
            if not text.endswith(_UNFINISHED):
                self._context, self._context_size = text, len(self._ids)
        self._ids = ids = [*self._ids, *new]
        text, context = decode(ids, skips), self._context
        if text.endswith(_UNFINISHED):
            if waiting is not None and len(waiting) + len(new) <= _MOST_WAITING:
                self._waiting = (*waiting, *new)
            return None
        if len(text.encode()) <= len(context.encode()):
            return None
        if not text.startswith(context):
            # vLLM knows this error by its first three words.
            raise InputError(
                f"Invalid prefix encountered while decoding stream: id {ids[-1]} turns "
                f"{brief(context)}, which was given already, into {brief(text)}; start a new "
                "DecodeStream."
            )
        self._ids = ids = ids[self._context_size :]
        self._context, self._context_size = decode(ids, skips), len(ids)
        self._waiting = None if self._context[-1:] in ("", _UNFINISHED) else ()
        return text[len(context) :]


def _step_ids(given: Any) -> list[int]:
    try:
        is_one = type(given) is int or not (
            isinstance(given, Sized) and getattr(given, "shape", True)
        )
        return [unsigned("id", given)] if is_one else id_list(given)
    except RangeError as error:
        raise InputTypeError(str(error)) from None
