"""transformers' own tokenizer classes, running on isotok's engine."""

import os
from pathlib import Path
from typing import Any

import orjson

from isotok.arguments import check_type
from isotok.errors import UnsupportedError
from isotok.extras import require
from isotok.formats.tokenizer_json.writer import tokenizer_config
from isotok.formats.writing import converted_files
from isotok.tokenizer import Tokenizer

_stock = require("transformers", extra="transformers", purpose="isotok.compat.transformers")

from isotok.compat.tokenizers import Tokenizer as Backend  # noqa: E402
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
    """Of the plain class, since a model's own might rebuild the pipeline from its defaults."""
    spec = tokenizer.spec
    try:
        [pipeline] = converted_files(spec, "hf", Path("pipeline.json")).values()
    except UnsupportedError as error:
        if error.__cause__ is None:
            raise
        raise UnsupportedError(
            f"transformers could not save this tokenizer and load it again: {error.__cause__}. "
            "Wrap one that was loaded from a tokenizer.json, or call this one directly."
        ) from None
    backend = Backend.from_buffer(pipeline)
    added = backend.get_added_tokens_decoder()
    by_text = {token.content: token for token in added.values()}
    config = orjson.loads(tokenizer_config(spec, {}))
    del config["tokenizer_class"]
    # The model's own named tokens stand beside the standard ones too.
    config.pop("extra_special_tokens", None)
    config |= {name: by_text.get(text, text) for name, text in spec.config.named_tokens.items()}
    config |= {"added_tokens_decoder": added, "name_or_path": ""}
    made = _stock.TokenizersBackend(tokenizer_object=backend, **config)
    # Given the name sooner, transformers would ask the hub about it.
    made.name_or_path = made.init_kwargs["name_or_path"] = spec.origin.source
    return made
