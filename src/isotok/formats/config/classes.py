"""transformers' tokenizer classes, frozen by tools/tokenizer_classes.py."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import orjson

from isotok.spec import AddedToken, Side


@dataclass(frozen=True)
class TokenizerClass:
    """What a class assumes where the files are silent. By default, one that assumes nothing."""

    name: str = ""
    named_tokens: Mapping[str, str] = field(default_factory=dict)
    padding_side: Side = "right"
    model_input_names: Sequence[str] = ("input_ids", "attention_mask")
    # The settings with which it rebuilds the pipeline of a tokenizer.json.
    options: Sequence[str] = ()
    # Whether it does more than run its tokenizer.json, as NLLB's takes the source language.
    does_more: bool = False


@cache
def _table() -> Any:
    return orjson.loads(Path(__file__).with_suffix(".json").read_bytes())


def short_name(name: str) -> str:
    return name.removesuffix("Fast").removesuffix("Tokenizer")


def class_named(name: str) -> TokenizerClass:
    classes = _table()["classes"]
    return TokenizerClass(name, **classes[name]) if name in classes else TokenizerClass()


def stated_class(config: Mapping[str, object]) -> TokenizerClass:
    return class_named(short_name(str(config.get("tokenizer_class"))))


def customary_names(added: Sequence[AddedToken]) -> Mapping[str, str]:
    """For a file without a class: those of the model that has exactly these special tokens."""
    special = {token.content for token in added if token.special}
    known = (class_named(name).named_tokens for name in ("GPT2", "Bert", "Roberta"))
    return next((names for names in known if special == set(names.values())), {})


def forced_by(model_type: str | None) -> TokenizerClass:
    """The class that AutoTokenizer takes for this type of model, whatever the config names."""
    is_overruling = model_type in _table()["overruling_types"]
    return class_named(_table()["model_types"][model_type]) if is_overruling else TokenizerClass()


def forced_names() -> set[str]:
    # Very many models have GPT-2's class, and only one rare type forces it.
    return {forced_by(kind).name for kind in _table()["overruling_types"]} - {"", "GPT2"}


def chosen_class(stated: str | None, model_type: str | None, has_code: bool) -> TokenizerClass:
    """AutoTokenizer's choice. `has_code` is for a config whose `auto_map` names a class."""
    usual = _table()["model_types"].get(model_type)
    if stated is None:
        return class_named(usual or "")
    is_overruled = model_type in _table()["overruling_types"] or usual not in _table()["classes"]
    return class_named(usual if usual and is_overruled and not has_code else short_name(stated))
