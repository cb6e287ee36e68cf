"""The keywords of a chat call: its options, those of transformers, and the template's variables."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from isotok.errors import InputError, InputTypeError

_OWN = (
    *("add_generation_prompt", "chat_template", "continue_final_message", "documents"),
    *("parse_special", "tools"),
)
_AFTER_RENDERING = "give it to tok.chat_inputs(messages, ...)"
# What `apply_chat_template` and `tok(...)` take besides: the values that ask for what the call does
# anyway, and the way to get what any other value asks for.
_FOREIGN: dict[str, tuple[tuple[Any, ...], str]] = {
    **dict.fromkeys(
        (
            *("max_length", "pad_to_multiple_of", "padding_side", "return_tensors", "threads"),
            *("truncation_side", "return_attention_mask", "return_token_type_ids"),
        ),
        ((None,), _AFTER_RENDERING),
    ),
    "padding": ((None, False, "do_not_pad"), _AFTER_RENDERING),
    "truncation": ((None, False, "do_not_truncate"), _AFTER_RENDERING),
    "labels": ((None, False), _AFTER_RENDERING),
    "return_length": ((None, False), "leave it out, and take the length of the ids"),
    "return_special_tokens_mask": ((None, False), _AFTER_RENDERING),
    "return_dict": ((None, False), "tok.chat_inputs(messages) gives the dict"),
    "tokenizer_kwargs": ((None, {}), "give its entries to tok.chat_inputs(messages, ...)"),
    "return_offsets_mapping": ((None, False), _AFTER_RENDERING),
    "return_assistant_tokens_mask": ((None, False), "chat_inputs(..., labels=True) gives labels"),
    "add_special_tokens": ((None, False), "leave it out, as the chat template writes them"),
    "sanitize_control_tokens": ((None, True), "parse_special=True reads them in messages"),
    "split_special_tokens": ((None, False), "leave it out, as messages stay text anyway"),
    "conversation": ((), "pass the messages as the first argument"),
    "tokenize": ((), "encode_chat gives the ids, and render_chat the text"),
}
# How alike two names must be, by difflib's ratio: `max_len` and `max_length` have 0.82. A
# template's variables need more, since callers pass one set of them to many templates.
_LIKE_AN_OPTION = 0.76
_LIKE_A_VARIABLE = 0.88


class Options(NamedTuple):
    # Whether the call gives ids or text.
    tokenize: bool
    add_generation_prompt: bool
    continue_final_message: bool | str
    tools: Iterable[Any] | None
    chat_template: str | None
    parse_special: bool | str | Iterable[str]
    keywords: Mapping[str, Any]

    def continued_field(self) -> str | None:
        """The field of the last message at whose end the text stops."""
        wanted = self.continue_final_message
        if not wanted:
            return None
        if self.add_generation_prompt:
            raise InputError(
                "add_generation_prompt starts a new message and continue_final_message goes on "
                "with the last one; pass only one of them."
            )
        return wanted if isinstance(wanted, str) else "content"

    def vouched_roles(self) -> list[str] | bool:
        """The roles whose text may spell control tokens; True if all that the caller passed may."""
        wanted = self.parse_special
        if wanted is False or not isinstance(wanted, Iterable):
            return bool(wanted)
        roles = [wanted] if isinstance(wanted, str) else list(wanted)
        if isinstance(wanted, Mapping) or not all(isinstance(role, str) for role in roles):
            raise InputTypeError(
                f"parse_special must be True, False or a list of roles, not {wanted!r:.60}."
            )
        return roles


def template_variables(options: Options, read: frozenset[str]) -> dict[str, Any]:
    """The keywords that go to a template which reads the variables `read`."""
    variables = {"add_generation_prompt": options.add_generation_prompt}
    for name, value in options.keywords.items():
        if name in _FOREIGN:
            harmless, way_out = _FOREIGN[name]
            if value not in ((options.tokenize,) if name == "tokenize" else harmless):
                call = "encode_chat" if options.tokenize else "render_chat"
                raise InputError(f"{call} does not take {name}={value!r:.60}; {way_out}.")
        elif meant := _near_miss(name, read):
            raise InputError(
                f"{name} is no option, and the chat template does not read it; did you mean "
                f"{meant}? If not, leave it out."
            )
        else:
            variables[name] = value
    return variables


@lru_cache(maxsize=256)
def _near_miss(name: str, read: frozenset[str]) -> str | None:
    # `bos_token` is no slip for `eos_token`.
    if name in read or name in _OWN or name.endswith("_token"):
        return None
    options = get_close_matches(name.lower(), [*_OWN, *_FOREIGN], 1, _LIKE_AN_OPTION)
    return next(iter(options or get_close_matches(name.lower(), read, 1, _LIKE_A_VARIABLE)), None)
