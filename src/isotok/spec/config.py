"""What a model expects of its tokenizer beyond the ids of a text."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import field
from typing import Any, Literal

from isotok.arguments import check_type
from isotok.errors import InputError
from isotok.spec.frozen import Frozen

Side = Literal["left", "right"]

# The names that every tokenizer of transformers has. A model may add its own: `image_token`.
STANDARD_NAMES = tuple(
    f"{name}_token" for name in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
)


def length_limit(stated: float | None) -> int | None:
    """A `model_max_length`, for which transformers writes 1e30 where a model has no limit."""
    return int(stated) if stated and 1 <= stated <= 1e20 else None


class Config(Frozen, Mapping[str, Any]):
    """Every default of a tokenizer's class is filled in.

    As a mapping, it is the tokenizer_config.json that states all of it.
    """

    # From a name such as `eos_token` to the token's text.
    named_tokens: Mapping[str, str] = field(default_factory=dict)
    # Special tokens that have no name.
    extra_special_tokens: tuple[str, ...] = ()
    padding_side: Side = "right"
    truncation_side: Side = "right"
    model_max_length: int | None = None
    model_input_names: tuple[str, ...] = ("input_ids", "attention_mask")
    # Jinja sources by name. A model's only template is called "default".
    chat_templates: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Added tokens that structure a chat, though they are not special.
    chat_control_tokens: tuple[str, ...] = ()
    # Settings that isotok only passes on.
    other: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def __getitem__(self, key: str) -> Any:
        return self._settings()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._settings())

    def __len__(self) -> int:
        return len(self._settings())

    def template_source(self, wanted: str | None, has_tools: bool) -> str:
        """`wanted` is a chat template's name or its source."""
        named = self.chat_templates
        if wanted is not None:
            check_type("chat_template", wanted, str, "Jinja source or a template's name")
            if wanted not in named and "{" not in wanted:
                raise InputError(
                    f"the chat template {wanted[:60]!r} is neither Jinja source nor the name of "
                    f"one of this tokenizer's ({', '.join(named) or 'it has none'}); give a "
                    "file's text as chat_template=, or its path with --chat-template."
                )
            return named.get(wanted, wanted)
        name = "tool_use" if has_tools and "tool_use" in named else "default"
        if name not in named:
            choices = f"one of {', '.join(named)}" if named else "its Jinja source"
            raise InputError(
                f"this tokenizer has no default chat template; pass {choices} as chat_template=, "
                "or with --chat-template."
            )
        return named[name]

    def _settings(self) -> dict[str, Any]:
        templates = [{"name": name, "template": text} for name, text in self.chat_templates.items()]
        is_single = self.chat_templates.keys() == {"default"}
        stated = {
            **self.named_tokens,
            "additional_special_tokens": list(self.extra_special_tokens),
            "extra_special_tokens": {
                name: text for name, text in self.named_tokens.items() if name not in STANDARD_NAMES
            },
            "padding_side": self.padding_side,
            "truncation_side": self.truncation_side,
            "model_max_length": self.model_max_length,
            "model_input_names": list(self.model_input_names),
            "chat_template": self.chat_templates["default"] if is_single else templates,
            "chat_control_tokens": list(self.chat_control_tokens),
        }
        return {
            **deepcopy(dict(self.other)),
            **{key: value for key, value in stated.items() if value},
        }
