"""`tokenizers.decoders.DecodeStream`, which itself takes only tokenizers' own Tokenizer."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from isotok.arguments import listed, wrong_type
from isotok.compat.tokenizers.inputs import RangeError, unsigned
from isotok.compat.tokenizers.tokenizer import Tokenizer
from isotok.errors import InputError, InputTypeError

_UNFINISHED = "\ufffd"


class DecodeStream:
    """Decodes the new ids behind those of the last text that it gave, and gives what they add.

    `isotok.Tokenizer.stream` gives each character as soon as it is certain. Here, as in tokenizers,
    a whole step waits while its last character is unfinished.
    """

    def __init__(
        self, ids: Iterable[int] | None = None, skip_special_tokens: bool | None = False
    ) -> None:
        self._skips = bool(skip_special_tokens)
        # Replaced and never changed in place, so that a shallow copy goes its own way.
        self._ids = [] if ids is None else _checked_ids(ids)
        # The text of the first `_context_size` ids, which has been given already.
        self._context, self._context_size = "", 0

    def step(self, tokenizer: Tokenizer, id: int | Iterable[int]) -> str | None:
        """The text that `id` or a list of ids adds, or None if there is none yet."""
        if not isinstance(tokenizer, Tokenizer):
            raise wrong_type("tokenizer", "an isotok.compat.tokenizers.Tokenizer", tokenizer)
        new, decode, skips = _step_ids(id), tokenizer.decode, self._skips
        if self._ids and not self._context:
            text = decode(self._ids, skips)
            if not text.endswith(_UNFINISHED):
                self._context, self._context_size = text, len(self._ids)
        self._ids = ids = self._ids + new
        text, context = decode(ids, skips), self._context
        if text.endswith(_UNFINISHED):
            return None
        if not text.startswith(context):
            if len(text.encode()) <= len(context.encode()):
                return None
            # vLLM knows this error by its first three words.
            raise InputError(
                f"Invalid prefix encountered while decoding stream: id {ids[-1]} turns "
                f"{context!r}, which was given already, into {text!r}; start a new DecodeStream."
            )
        if text == context:
            return None
        self._ids = ids = ids[self._context_size :]
        self._context, self._context_size = decode(ids, skips), len(ids)
        return text[len(context) :]


def _checked_ids(ids: object) -> list[int]:
    return [unsigned("Each id", n) for n in listed("ids", ids, "a list of ids")]


def _step_ids(given: Any) -> list[int]:
    try:
        if type(given) is int:
            return [unsigned("id", given)]
        with suppress(InputTypeError):
            return [unsigned("id", given)]
        return _checked_ids(given)
    except RangeError as error:
        raise InputTypeError(str(error)) from None
