"""vLLM's detokenizer on isotok's backend.

It hands the backend to `tokenizers.decoders.DecodeStream`, which raises a TypeError for any but its
own, and it takes a TypeError for a token without text. So a stream that does not fit is empty.
"""

# mypy: disable-error-code="import-not-found"

from collections.abc import Sequence
from copy import copy
from types import SimpleNamespace
from typing import Any, Self

from tokenizers import decoders
from vllm import SamplingParams
from vllm.v1.engine.detokenizer import IncrementalDetokenizer

from isotok.compat.tokenizers import DecodeStream, Tokenizer
from isotok.errors import UnsupportedError

_StockStream: Any = decoders.DecodeStream
_PROBE = "Once upon a time, नमस्ते 🙂 and so on."


class EitherStream:
    """Which library's backend it serves shows only at the first step."""

    def __init__(self, ids: Sequence[int] | None = None, skip_special_tokens: bool = False) -> None:
        self._stock = _StockStream(ids, skip_special_tokens)
        self._own = DecodeStream(ids, skip_special_tokens)

    def step(self, tokenizer: Any, id: int | Sequence[int]) -> str | None:
        stream = self._own if isinstance(tokenizer, Tokenizer) else self._stock
        return stream.step(tokenizer, id)

    def __copy__(self) -> Self:
        twin = type(self)()
        twin._stock, twin._own = copy(self._stock), copy(self._own)
        return twin


def prepare_streaming(stock: Any, swapped: Any) -> None:
    """Raises unless vLLM then streams the same text through both tokenizers."""
    # vLLM looks this name up at each request so that a backend can replace it.
    vars(decoders)["DecodeStream"] = EitherStream
    ids = stock.encode(_PROBE)
    if _streamed(swapped, ids) != _streamed(stock, ids):
        raise UnsupportedError(
            "This version of vLLM does not stream text through isotok's tokenizer; unset "
            "ISOTOK_VLLM, or install a version that docs/serving.md names."
        )


def _streamed(tokenizer: Any, ids: list[int]) -> str:
    request = SimpleNamespace(
        request_id="isotok", sampling_params=SamplingParams(), prompt_token_ids=ids[:2]
    )
    detokenizer = IncrementalDetokenizer.from_new_request(tokenizer, request)
    detokenizer.update(ids[2:], False)
    return str(detokenizer.get_next_output_text(finished=True, delta=False))
