"""The options of a call, checked and completed from the tokenizer's config."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from isotok.errors import InputError
from isotok.spec import Spec

if TYPE_CHECKING:
    from isotok.tokenizer import Tokenizer

_PADDINGS = {False: None, "do_not_pad": None, True: "longest"} | {
    name: name for name in ("longest", "max_length")
}
_TRUNCATIONS = {None: None, False: None, "do_not_truncate": None, True: "longest_first"} | {
    name: name for name in ("longest_first", "only_first", "only_second")
}
_SIDES = {"left": True, "right": False}
_TENSORS = {None: None, "np": "np", "pt": "pt"}


@dataclass(frozen=True, kw_only=True)
class Options:
    add_special_tokens: bool
    parse_special: bool
    padding: bool | str
    truncation: bool | str | None
    max_length: int | None
    pad_to_multiple_of: int | None
    padding_side: str | None
    truncation_side: str | None
    pad_token: str | None
    return_tensors: str | None
    return_token_type_ids: bool | None
    return_attention_mask: bool | None
    return_special_tokens_mask: bool
    threads: int | None


@dataclass(frozen=True)
class Plan:
    """The options, checked, with the tokenizer's config filling their gaps."""

    padding: str | None
    truncation: str | None
    max_length: int
    multiple: int
    pads_left: bool
    truncates_left: bool
    pad_id: int
    tensors: str | None
    # The fields besides `input_ids`.
    masks: list[str]


def make_plan(tokenizer: "Tokenizer", options: Options) -> Plan:
    config = tokenizer.spec.config
    padding = _choice("padding", options.padding, _PADDINGS)
    truncation = _choice("truncation", options.truncation, _TRUNCATIONS)
    if options.max_length is not None:
        max_length = _positive("max_length", options.max_length)
        if options.padding is False and options.truncation is None:
            truncation = "longest_first"
    elif config.model_max_length:
        max_length = config.model_max_length
    else:
        max_length, truncation = 0, None
        padding = None if padding == "max_length" else padding
    multiple = 1
    if options.pad_to_multiple_of is not None:
        multiple = _positive("pad_to_multiple_of", options.pad_to_multiple_of)
    if padding and truncation and max_length % multiple:
        raise InputError(
            f"padding to a multiple of {multiple} would pass max_length={max_length}; "
            "make max_length a multiple of it."
        )
    pads_left, truncates_left = (
        _choice(name, getattr(options, name) or getattr(config, name), _SIDES)
        for name in ("padding_side", "truncation_side")
    )
    pad_token = options.pad_token or config.named_tokens.get("pad_token")
    pad_id = _pad_id(tokenizer, pad_token) if padding else 0
    tensors = _choice("return_tensors", options.return_tensors, _TENSORS)
    masks = _mask_names(tokenizer.spec, options)
    return Plan(
        padding, truncation, max_length, multiple, pads_left, truncates_left, pad_id, tensors, masks
    )


def _choice(name: str, value: Any, meanings: dict[Any, Any]) -> Any:
    for key, meaning in meanings.items():
        if value == key:
            return meaning
    raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(map(repr, meanings))}.")


def _positive(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{name} must be a whole number from 1 up, not {value!r}.")
    return int(value)


def _pad_id(tokenizer: "Tokenizer", token: str | None) -> int:
    if token is None:
        example = tokenizer.spec.config.named_tokens.get("eos_token", "...")
        raise InputError(f"this tokenizer names no padding token; pass pad_token={example!r}.")
    pad_id = tokenizer.token_to_id(token)
    if pad_id is None:
        raise InputError(f"the padding token {token!r} is not in the vocabulary; pass another.")
    return pad_id


def _mask_names(description: Spec, options: Options) -> list[str]:
    usual = description.config.model_input_names
    wanted = {
        "token_type_ids": options.return_token_type_ids,
        "attention_mask": options.return_attention_mask,
        "special_tokens_mask": options.return_special_tokens_mask,
    }
    return [name for name, on in wanted.items() if (name in usual if on is None else on)]
