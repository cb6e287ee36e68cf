"""Conversations as data sets hold them, and what a model must not be taught from one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np

from isotok.arguments import listed
from isotok.chat import ChatRenderer, Options
from isotok.chat.conversation import ROLES, not_plain_data, plain_data
from isotok.corpus import chats
from isotok.encoding import Span
from isotok.errors import InputError, UnsupportedError, brief
from isotok.guarded_text import GuardedText

_FIELD = "messages"
_ROWS = list, tuple, np.ndarray, Iterator


def batch_of(conversations: Any) -> tuple[list[Any], bool]:
    """Each conversation, and whether the caller passed a batch of them."""
    if _is_record(conversations):
        return [conversations], False
    batch = listed("conversations", conversations, "a list of lists of messages, or of records")
    is_batch = not batch or isinstance(batch[0], _ROWS) or _is_record(batch[0])
    return batch if is_batch else [batch], is_batch


def render(renderer: ChatRenderer, conversation: Any, options: Options) -> GuardedText:
    if _is_record(conversation):
        conversation, options = _read(conversation, options)
    return renderer.render(conversation, options)


def render_labelled(
    renderer: ChatRenderer, conversation: Any, options: Options
) -> tuple[GuardedText, list[Span]]:
    if not _is_record(conversation):
        conversation = {
            _FIELD: listed(_FIELD, conversation, "a list of dicts with a role and content")
        }
    messages, options = _read(conversation, options)
    parsed = chats.with_parsed_arguments(messages)
    try:
        text, spans = renderer.render_labelled(parsed, options)
        messages = parsed
    except InputError:
        if parsed == messages:
            raise
        # Some templates, such as DeepSeek's, take arguments only as a string.
        text, spans = renderer.render_labelled(messages, options)
    _refuse_lost_calls(renderer, messages, options)
    _refuse_other_names_of_the_assistant(renderer, messages, options, text)
    return text, spans


def _is_record(value: Any) -> bool:
    return isinstance(value, Mapping) and _FIELD in value and "role" not in value


def _read(record: Mapping[str, Any], options: Options) -> tuple[list[dict[str, Any]], Options]:
    """The record's tools and variables take the place of the call's."""
    plain = plain_data({key: record[key] for key in chats.columns(_FIELD) if key in record})
    try:
        chat = chats.from_record(plain, _FIELD)
    except InputError as error:
        raise InputError(f"{error}; mend the conversation, or leave it out.") from None
    except RecursionError as error:
        raise not_plain_data(error) from None
    keywords = {**options.keywords, **chat.variables}
    return chat.messages, options._replace(tools=chat.tools or options.tools, keywords=keywords)


def _refuse_lost_calls(renderer: ChatRenderer, messages: list[Any], options: Options) -> None:
    """Gives each call a name and an argument that nothing else spells, and looks for them."""
    numbers, names = count(), {}

    def renamed(call: dict[str, Any], number: int) -> dict[str, Any]:
        if isinstance(call.get("function"), dict):
            return call | {"function": renamed(call["function"], number)}
        names[name := f"isotok{next(numbers)}call"] = number
        arguments = f'{{"{name}": 1}}' if isinstance(call.get("arguments"), str) else {name: 1}
        return call | {"name": name, "arguments": arguments}

    probe = [
        each | {"tool_calls": [renamed(call, number) for call in each["tool_calls"]]}
        if "tool_calls" in each
        else each
        for number, each in enumerate(messages, 1)
    ]
    if names and (text := _text_or_none(renderer, probe, options)) is not None:
        for name, number in names.items():
            if name not in text:
                raise UnsupportedError(
                    f"the chat template leaves out a tool call of message {number}, so the model "
                    "would learn to answer without it; pass a chat_template= that writes each "
                    "call, or put the call in the message's content."
                )


def _refuse_other_names_of_the_assistant(
    renderer: ChatRenderer, messages: list[Any], options: Options, text: str
) -> None:
    for role in sorted({each["role"] for each in messages} - ROLES.keys()):
        probe = [
            each | {"role": "assistant"} if each["role"] == role else each for each in messages
        ]
        if _text_or_none(renderer, probe, options) == text:
            raise InputError(
                f"the chat template writes the role {brief(role)} as the assistant's turn, which "
                "would get no labels; give those messages the role 'assistant', 'user' or 'tool'."
            )


def _text_or_none(renderer: ChatRenderer, messages: list[Any], options: Options) -> str | None:
    with suppress(InputError):
        return renderer.render(messages, options._replace(parse_special=False))
    return None
