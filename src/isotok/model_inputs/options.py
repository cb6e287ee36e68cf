"""The options of a call, checked and completed from the tokenizer's config."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from isotok._native import are_same_objects
from isotok.arguments import integer, string, switch
from isotok.errors import InputError, brief
from isotok.model_inputs.plan import Plan

if TYPE_CHECKING:
    from isotok.spec import Config

TokenToId = Callable[[str], int | None]

_PADDINGS = {False: None, "do_not_pad": None, True: "longest"} | {
    name: name for name in ("longest", "max_length")
}
_TRUNCATIONS = {None: None, False: None, "do_not_truncate": None, True: "longest_first"} | {
    name: name for name in ("longest_first", "only_first", "only_second")
}
_SIDES = {"left": True, "right": False}
_TENSORS = {None: None, "np": "np", "pt": "pt"}
_OFFSETS = {None: None, False: None, True: "offset_mapping", "bytes": "byte_offsets"}
_MASKS = "token_type_ids", "attention_mask", "special_tokens_mask"
# transformers writes 10**30 for no limit, which the engine's integers do not hold.
_LONGEST = 1 << 62


class Options(NamedTuple):
    """Those of `Tokenizer.__call__`, in its order, as the caller gave them."""

    add_special_tokens: Any = True
    parse_special: Any = False
    padding: Any = False
    truncation: Any = None
    max_length: Any = None
    stride: Any = 0
    is_split_into_words: Any = False
    pad_to_multiple_of: Any = None
    padding_side: Any = None
    truncation_side: Any = None
    pad_token: Any = None
    return_tensors: Any = None
    return_token_type_ids: Any = None
    return_attention_mask: Any = None
    return_special_tokens_mask: Any = False
    return_overflowing_tokens: Any = False
    return_offsets_mapping: Any = False


def options_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name in Options._fields}


class Request(NamedTuple):
    plan: Plan
    tensors: str | None
    # Each entry of the result, and the field of the rows that it holds.
    fields: tuple[tuple[str, str], ...]
    has_offsets: bool


class Requests:
    """A tokenizer's recent options, since checking them takes longer than a short text does."""

    def __init__(self, config: "Config", token_to_id: TokenToId) -> None:
        self._resolve = partial(_resolve, config, token_to_id)
        # By type too: 1 == True, but only one of them is a length.
        self._recent = lru_cache(maxsize=32, typed=True)(self._resolve)
        self._last: tuple[tuple[Any, ...], Request] | None = None

    def resolve(self, options: tuple[Any, ...]) -> Request:
        if (last := self._last) and are_same_objects(options, last[0]):
            return last[1]
        try:
            request = self._recent(*options)
        except TypeError:
            # An option cannot be hashed.
            return self._resolve(*options)
        self._last = options, request
        return request


def _resolve(config: "Config", token_to_id: TokenToId, *values: Any) -> Request:
    options = Options(*values)
    given = options._asdict()
    padding = _choice(given, "padding", _PADDINGS)
    truncation = _choice(given, "truncation", _TRUNCATIONS)
    max_length = _size(given, "max_length", config.model_max_length or 0)
    multiple = _size(given, "pad_to_multiple_of", 1)
    if not max_length:
        padding, truncation = None if padding == "max_length" else padding, None
    elif options.max_length and options.padding is False and options.truncation is None:
        truncation = "longest_first"
    if padding and truncation and max_length % multiple:
        raise InputError(
            f"padding to a multiple of {multiple} would pass max_length={max_length}; "
            "make max_length a multiple of it."
        )
    plan = Plan(
        switch("add_special_tokens", options.add_special_tokens),
        switch("parse_special", options.parse_special),
        switch("is_split_into_words", options.is_split_into_words),
        truncation,
        max_length,
        min(integer("stride", options.stride, least=0), _LONGEST),
        switch("return_overflowing_tokens", options.return_overflowing_tokens),
        _choice(given, "truncation_side", _SIDES, config.truncation_side),
        padding is not None,
        max_length if padding == "max_length" else 0,
        multiple,
        _choice(given, "padding_side", _SIDES, config.padding_side),
        _pad_id(options.pad_token, config, token_to_id) if padding else 0,
    )
    names = ["input_ids", *(name for name in _MASKS if _is_wanted(given, name, config))]
    fields = [(name, name) for name in names]
    if offsets := _choice(given, "return_offsets_mapping", _OFFSETS):
        fields.append(("offset_mapping", offsets))
    return Request(plan, _choice(given, "return_tensors", _TENSORS), tuple(fields), bool(offsets))


def _choice(
    given: Mapping[str, Any], name: str, meanings: dict[Any, Any], default: Any = None
) -> Any:
    value = default if given[name] is None else given[name]
    try:
        return meanings[value]
    except (KeyError, TypeError):
        choices = ", ".join(map(repr, meanings))
        raise InputError(f"{name} cannot be {brief(value)}; choose from {choices}.") from None


def _size(given: Mapping[str, Any], name: str, default: int) -> int:
    return min(default if given[name] is None else integer(name, given[name], least=1), _LONGEST)


def _pad_id(token: str | None, config: "Config", token_to_id: TokenToId) -> int:
    token = config.named_tokens.get("pad_token") if token is None else string("pad_token", token)
    if token is None:
        eos = config.named_tokens.get("eos_token")
        way_out = f"pad_token={eos!r}" if eos else "any token of its vocabulary as pad_token"
        raise InputError(f"this tokenizer names no padding token; pass {way_out}.")
    if (pad_id := token_to_id(token)) is None:
        raise InputError(f"the padding token {token!r} is not in the vocabulary; pass another.")
    return pad_id


def _is_wanted(given: Mapping[str, Any], mask: str, config: "Config") -> bool:
    value = given[name := f"return_{mask}"]
    return mask in config.model_input_names if value is None else switch(name, value)
