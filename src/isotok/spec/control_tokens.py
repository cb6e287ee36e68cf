"""Which added tokens steer a model, so that no plain text may yield them."""

import re

from isotok.spec import METASPACE, Bpe, Spec

_BARS = "|\uff5c"
# What a template may mean as one token: `<start_of_turn>`, `[/INST]`, `[gMASK]`.
_BRACKETED = re.compile(r"<[^<>\s]+>|\[/?\w{3,}\]")


def added_texts(description: Spec) -> set[str]:
    """The tokens that are found in a text before the model runs."""
    model = description.model
    user_defined = model.user_defined if isinstance(model, Bpe) else ()
    return {*(token.content for token in description.added_tokens), *user_defined}


def control_tokens(description: Spec) -> frozenset[str]:
    """The special tokens, and those that act as such without the flag.

    Publishers leave the flag off so that decoding keeps the token: `<|fim_prefix|>` in Qwen, and
    `<｜Assistant｜>` in DeepSeek. Markup with a closing tag, such as `<think>` or `<table>`, also
    occurs in ordinary text, and is a control token only if the model's config says so.
    """
    config, added = description.config, added_texts(description)
    in_templates = {
        tag for source in config.chat_templates.values() for tag in _BRACKETED.findall(source)
    }
    return frozenset().union(
        (token.content for token in description.added_tokens if token.special),
        added.intersection(config.chat_control_tokens),
        filter(_is_barred, added),
        (tag for tag in added & in_templates if is_tag(tag) and not _is_paired(tag, added)),
    )


def is_tag(text: str) -> bool:
    """True for `<tool_call>`; false for the words and runs of white space that get added too."""
    rest = [char for char in text if not (char.isspace() or char == METASPACE)]
    return any(map(str.isalpha, rest)) and not (rest[0].isalnum() or rest[-1].isalnum())


def _is_barred(text: str) -> bool:
    """True for `<|file_sep|>`, `<|turn>` and `<|0.02|>`; false for the operator `<|>`."""
    inside = text[1:-1]
    return text == f"<{inside}>" and inside.strip(_BARS) not in ("", inside)


def _is_paired(tag: str, added: set[str]) -> bool:
    name = tag[1:-1].removeprefix("/")
    return {f"<{name}>", f"</{name}>"} <= added
