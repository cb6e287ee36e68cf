"""The options of a call, checked and completed from the tokenizer's config."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from isotok.arguments import integer, string, switch
from isotok.errors import InputError, UnsupportedError, brief
from isotok.spec import Config

# The arguments of `Tokenizer.__call__`, as the caller gave them.
Options = Mapping[str, Any]
TokenToId = Callable[[str], int | None]

_PADDINGS = {False: None, "do_not_pad": None, True: "longest"} | {
    name: name for name in ("longest", "max_length")
}
_TRUNCATIONS = {None: None, False: None, "do_not_truncate": None, True: "longest_first"} | {
    name: name for name in ("longest_first", "only_first", "only_second")
}
_SIDES = {"left": True, "right": False}
_TENSORS = {None: None, "np": "np", "pt": "pt"}
_MASKS = "token_type_ids", "attention_mask", "special_tokens_mask"
_WIDEST_PADDING = 1 << 24
# transformers writes 10**30 for no limit, which no array holds.
_NO_LIMIT = 1 << 62


class Plan(NamedTuple):
    add_special_tokens: bool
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


def make_plan(options: Options, config: Config, token_to_id: TokenToId) -> Plan:
    padding = _choice(options, "padding", _PADDINGS)
    truncation = _choice(options, "truncation", _TRUNCATIONS)
    max_length = _size(options, "max_length", config.model_max_length or 0)
    multiple = _size(options, "pad_to_multiple_of", 1)
    if not max_length:
        padding, truncation = None if padding == "max_length" else padding, None
    elif options["max_length"] and options["padding"] is False and options["truncation"] is None:
        truncation = "longest_first"
    if padding and max(multiple, max_length * (padding == "max_length")) > _WIDEST_PADDING:
        raise UnsupportedError(
            f"rows are padded to at most {_WIDEST_PADDING:,} ids; pass a lower "
            f"{'pad_to_multiple_of' if multiple > _WIDEST_PADDING else 'max_length'}."
        )
    if padding and truncation and max_length % multiple:
        raise InputError(
            f"padding to a multiple of {multiple} would pass max_length={max_length}; "
            "make max_length a multiple of it."
        )
    return Plan(
        switch("add_special_tokens", options["add_special_tokens"]),
        padding,
        truncation,
        min(max_length, _NO_LIMIT),
        multiple,
        _choice(options, "padding_side", _SIDES, config.padding_side),
        _choice(options, "truncation_side", _SIDES, config.truncation_side),
        _pad_id(options["pad_token"], config, token_to_id) if padding else 0,
        _choice(options, "return_tensors", _TENSORS),
        [name for name in _MASKS if _is_wanted(options, name, config)],
    )


def _choice(options: Options, name: str, meanings: dict[Any, Any], default: Any = None) -> Any:
    value = default if options[name] is None else options[name]
    try:
        return meanings[value]
    except (KeyError, TypeError):
        choices = ", ".join(map(repr, meanings))
        raise InputError(f"{name} cannot be {brief(value)}; choose from {choices}.") from None


def _size(options: Options, name: str, default: int) -> int:
    return default if options[name] is None else integer(name, options[name], least=1)


def _pad_id(token: str | None, config: Config, token_to_id: TokenToId) -> int:
    token = config.named_tokens.get("pad_token") if token is None else string("pad_token", token)
    if token is None:
        eos = config.named_tokens.get("eos_token")
        way_out = f"pad_token={eos!r}" if eos else "any token of its vocabulary as pad_token"
        raise InputError(f"this tokenizer names no padding token; pass {way_out}.")
    if (pad_id := token_to_id(token)) is None:
        raise InputError(f"the padding token {token!r} is not in the vocabulary; pass another.")
    return pad_id


def _is_wanted(options: Options, mask: str, config: Config) -> bool:
    value = options[name := f"return_{mask}"]
    return mask in config.model_input_names if value is None else switch(name, value)
