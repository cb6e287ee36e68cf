"""From a conversation to text and to ids."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

from isotok.chat import marked
from isotok.chat.conversation import Conversation
from isotok.chat.template import ChatTemplate
from isotok.errors import FormatError, InputError, InputTypeError, UnsupportedError

if TYPE_CHECKING:
    from isotok.tokenizer import Tokenizer

_USER_STRETCH = re.compile(b"\0+")


class ChatEncoder:
    """A tokenizer's chat templates, each compiled on first use."""

    def __init__(self, tokenizer: "Tokenizer") -> None:
        self._named = _named_templates(tokenizer.spec.config.get("chat_template"))
        self._format = lru_cache(maxsize=16)(lambda source: ChatFormat(tokenizer, source))

    def choose(self, wanted: str | None, has_tools: bool) -> "ChatFormat":
        """`wanted` is a template's name or its source."""
        if not isinstance(wanted, str | None):
            raise InputTypeError(f"chat_template must be a str, not {type(wanted).__name__}.")
        named = self._named
        if wanted is not None:
            if wanted not in named and "{" not in wanted:
                raise InputError(
                    f"chat_template={wanted[:60]!r} is neither Jinja source nor the name of one of "
                    f"this tokenizer's templates ({', '.join(named) or 'it has none'})."
                )
            return self._format(named.get(wanted, wanted))
        name = "tool_use" if has_tools and "tool_use" in named else "default"
        if name not in named:
            choices = f"one of {', '.join(named)}" if named else "its Jinja source"
            raise InputError(
                f"this tokenizer has no default chat template; pass {choices} as chat_template=."
            )
        return self._format(named[name])


class ChatFormat:
    """One template together with the tokenizer."""

    def __init__(self, tokenizer: "Tokenizer", source: str) -> None:
        self._tokenizer = tokenizer
        self._template = ChatTemplate(source, tokenizer.spec)
        special = [token for token in tokenizer.spec.added_tokens if token.special]
        self._controls = {token.id: token for token in (*special, *self._template.controls)}
        self._control_ids = frozenset(self._controls)
        self._guard = cache(partial(_with_special, tokenizer, self._control_ids))

    def render(
        self,
        messages: Any,
        tools: Any,
        add_generation_prompt: bool,
        continue_final_message: bool,
        variables: Mapping[str, Any],
    ) -> str:
        """The text with its marks, for `encode`."""
        if add_generation_prompt and continue_final_message:
            raise InputError(
                "add_generation_prompt starts a new message and continue_final_message goes on "
                "with the last one; pass only one of them."
            )
        variables = {**variables, "add_generation_prompt": add_generation_prompt}
        try:
            conversation = Conversation(messages, tools, variables)
        except RecursionError:
            raise InputError("the conversation holds itself or is nested too deeply.") from None
        if continue_final_message:
            return self._template.render_unfinished(conversation)
        return self._template.render(conversation)

    def encode(self, text: str) -> list[int]:
        for token in self._template.controls:
            if not token.in_text:
                raise UnsupportedError(
                    f"the chat template writes {token.content}, but in this tokenizer's format no "
                    "text spells a control token; load the model's tokenizer.json instead."
                )
        ids = self._tokenizer.encode(text, parse_special=True)
        if all(self._is_own(text, ids, found) for found in self._control_ids.intersection(ids)):
            return ids
        stretches = _USER_STRETCH.finditer(marked.mask_of(text))
        return self._guard().encode_guarded(text, [match.span() for match in stretches])

    def _is_own(self, text: str, ids: list[int], token_id: int) -> bool:
        """True if the template wrote every one of these control tokens, so no guard is needed."""
        token = self._controls[token_id]
        if token.normalized and self._tokenizer.spec.normalizers:
            return False
        spellings = list(marked.find_own(text, token.content))
        # The model can make one more out of normalised text, which shows in the count.
        return all(spellings) and len(spellings) == ids.count(token_id)


def _named_templates(configured: Any) -> dict[str, str]:
    entries = configured or {}
    if isinstance(entries, str):
        return {"default": entries}
    if isinstance(entries, list):
        fields = [entry if isinstance(entry, dict) else {} for entry in entries]
        entries = {entry.get("name"): entry.get("template") for entry in fields}
    if not all(isinstance(text, str) for pair in entries.items() for text in pair):
        raise FormatError(
            "chat_template in tokenizer_config.json must give each template a name and its "
            "source; repair the file."
        )
    return dict(entries)


def _with_special(tokenizer: "Tokenizer", ids: frozenset[int]) -> "Tokenizer":
    """`tokenizer` with all of a template's tags special: DeepSeek's `<｜User｜>` is not."""
    description = tokenizer.spec
    added = tuple(replace(token, special=token.id in ids) for token in description.added_tokens)
    if added == description.added_tokens:
        return tokenizer
    return type(tokenizer)(replace(description, added_tokens=added))
