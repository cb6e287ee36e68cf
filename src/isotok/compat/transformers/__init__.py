"""transformers' own tokenizer classes, running on isotok's engine."""

import os
import tempfile
from typing import Any

from isotok import formats
from isotok.arguments import check_type
from isotok.errors import UnsupportedError
from isotok.extras import require
from isotok.tokenizer import Tokenizer

_stock = require("transformers", extra="transformers", purpose="isotok.compat.transformers")

from isotok.compat.transformers.classes import moved  # noqa: E402 (it imports transformers)

__all__ = ["AutoTokenizer", "wrap"]


class AutoTokenizer:
    @staticmethod
    def from_pretrained(
        pretrained_model_name_or_path: str | os.PathLike[str], *inputs: Any, **options: Any
    ) -> Any:
        """What transformers' `AutoTokenizer` gives for these arguments, on isotok's engine."""
        name = pretrained_model_name_or_path
        return wrap(_stock.AutoTokenizer.from_pretrained(name, *inputs, **options))


def wrap(tokenizer: Any) -> Any:
    """A transformers tokenizer on isotok's engine, from one of either library.

    The argument stays as it is.
    """
    if isinstance(tokenizer, Tokenizer):
        return moved(_as_transformers(tokenizer))
    wanted = "a tokenizer of transformers or isotok (a processor holds one as .tokenizer)"
    check_type("tokenizer", tokenizer, _stock.PreTrainedTokenizerBase, wanted)
    if not isinstance(tokenizer, _stock.TokenizersBackend):
        name = type(tokenizer).__name__
        way_out = (
            "pass mistral_format=False to load the model's tokenizer.json"
            if name == "MistralCommonBackend"
            else "use transformers' own AutoTokenizer for this model"
        )
        raise UnsupportedError(
            f"{name} encodes with code of its own, not with a tokenizer.json's pipeline, "
            f"so isotok cannot run it; {way_out}."
        )
    return moved(tokenizer)


def _as_transformers(tokenizer: Tokenizer) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        formats.convert(tokenizer.spec, "hf", folder)
        # A model's own class might rebuild the pipeline from its defaults.
        loaded = _stock.TokenizersBackend.from_pretrained(folder)
    loaded.name_or_path = loaded.init_kwargs["name_or_path"] = tokenizer.spec.origin.source
    return loaded
