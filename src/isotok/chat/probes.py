"""Tiny conversations, and what a template writes around their messages, as outlines."""

import re
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Self

from isotok.chat.conversation import Conversation
from isotok.chat.outline import GIVEN, SAID, outline
from isotok.chat.provenance import with_provenance
from isotok.chat.template import ChatTemplate
from isotok.errors import InputError

_SAID_RUN = re.compile(f"{SAID}+")
TOOL = {
    "type": "function",
    "function": {
        "name": "f",
        "description": "x",
        "parameters": {
            "type": "object",
            "properties": {"a": {"type": "string", "description": "x"}},
            "required": ["a"],
        },
    },
}
Message = dict[str, Any]
USER: Message = {"role": "user", "content": "ISOTOK_QUESTION"}
ANSWER: Message = {"role": "assistant", "content": "x"}
REASONING: Message = {"reasoning_content": "x"}
# Mistral's templates want an id of nine characters.
_CALLED = {
    "id": "123456789",
    "type": "function",
    "function": {"name": "f", "arguments": {"a": "x"}},
}
CALL: Message = {"role": "assistant", "content": "", "tool_calls": [_CALLED]}
TWO_CALLS = CALL | {"tool_calls": [_CALLED, _CALLED]}
RESULT: Message = {
    "role": "tool",
    "name": "f",
    "tool_call_id": "123456789",
    "content": "ISOTOK_RESULT",
}


@dataclass(frozen=True)
class Settings:
    """All of a call, but for its messages, on which the form of a turn may depend."""

    key: str
    has_tools: bool
    variables: dict[str, Any] = field(compare=False)

    @classmethod
    def of(cls, conversation: Conversation, template: ChatTemplate) -> Self:
        read = template.variables - {"add_generation_prompt", "messages", "tools"}
        variables = {name: value for name, value in conversation.variables.items() if name in read}
        key = repr((variables, conversation.is_all_vouched))
        return cls(key, conversation.variables["tools"] is not None, variables)


class Probes:
    def __init__(self, template: ChatTemplate, settings: Settings) -> None:
        self._template, self._settings = template, settings

    def preamble(self) -> str:
        return outline(self._render([USER])).partition(GIVEN)[0]

    def between_results(self) -> str:
        text = self._render([USER, TWO_CALLS, RESULT, RESULT])
        return outline(text[text.find(RESULT["content"]) :]).lstrip(GIVEN).partition(GIVEN)[0]

    def after_asking(
        self, asked: list[Message], reply: list[Message], add_generation_prompt: bool = False
    ) -> str:
        """What the template writes after the last message of `asked`, up to the reply's words."""
        text = self._render([*asked, *reply], add_generation_prompt)
        found = text.rfind(asked[-1]["content"])
        head, said, _ = outline(text[found:]).partition(SAID)
        return head.rpartition(GIVEN)[2] if found >= 0 and (said or not reply) else ""

    def after_reply(self, reply: Message, *following: Message) -> str:
        _, said, after = outline(self._render([USER, reply, *following])).rpartition(SAID)
        return after.partition(GIVEN)[0] if said else ""

    def gaps(self, reply: Message) -> list[str]:
        """What the template writes between the parts of `reply`."""
        return _SAID_RUN.split(outline(self._render([USER, reply])))[1:-1]

    def _render(self, messages: list[Message], add_generation_prompt: bool = False) -> str:
        """Empty if the template takes these messages in none of the usual shapes."""
        variables = self._settings.variables | {"add_generation_prompt": add_generation_prompt}
        tools = [TOOL] if self._settings.has_tools else None
        for in_parts, as_json in product((False, True), repeat=2):
            conversation = Conversation(
                [_shaped(m, in_parts, as_json) for m in messages], tools, {}
            )
            conversation.note_speakers()
            conversation.variables |= variables
            try:
                text = with_provenance(*self._template.render(conversation))
            except InputError:
                continue
            if USER["content"] in text:
                return text
        return ""


def _shaped(message: Message, in_parts: bool, as_json: bool) -> Message:
    """Some templates want content as a list of parts, and some want arguments as JSON text."""
    if in_parts:
        message = message | {"content": [{"type": "text", "text": message["content"]}]}
    if as_json and "tool_calls" in message:
        called = _CALLED | {"function": {"name": "f", "arguments": '{"a": "x"}'}}
        message = message | {"tool_calls": [called] * len(message["tool_calls"])}
    return message
