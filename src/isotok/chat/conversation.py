"""The caller's messages, tools and variables as the plain data that a template may see."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

from isotok.chat import marked
from isotok.chat.budget import ITEM_CHARS
from isotok.errors import InputError, InputTypeError

# Choosing one of these is not writing text, and templates such as Phi's build a control token
# from the choice: '<|' + role + '|>'. Any other role is the user's text.
ROLES = {role: marked.own(role) for role in ("assistant", "developer", "system", "tool", "user")}
# transformers copies a message's reasoning to the names that templates read.
_REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")
_SCALARS = (bool, int, float, type(None))


class Conversation:
    """Copies, so a template reaches no method of the caller's objects, and measures as it goes."""

    def __init__(self, messages: Any, tools: Any, variables: Mapping[str, Any]) -> None:
        self.size = 0
        self.sizes: dict[int, int] = {}
        if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
            raise InputTypeError(
                f"messages must be a list of dicts with a role and content, not {_kind(messages)}."
            )
        self.messages = self._plain([_message(*entry) for entry in enumerate(messages)])
        if not self.messages:
            raise InputError("the conversation is empty; give at least one message.")
        for message in self.messages:
            if isinstance(role := message.get("role"), str):
                message["role"] = ROLES.get(role, role)
        # Every copy has to stay alive, or its id in `sizes` could pass to another object.
        self._extras = self._plain(variables)
        self.variables = {
            "documents": None,
            **self._extras,
            "messages": self.messages,
            "tools": self._plain(None if tools is None else _tools(tools)),
        }

    def _plain(self, value: Any) -> Any:
        self.size += ITEM_CHARS
        if isinstance(value, str):
            self.size += len(value)
            return str.__str__(value)
        if type(value) in _SCALARS:
            return value
        before = self.size
        if (fields := _fields(value)) is not None:
            copy: Any = {self._plain(key): self._plain(item) for key, item in fields.items()}
        elif isinstance(value, list | tuple):
            items = [self._plain(item) for item in value]
            copy = items if isinstance(value, list) else tuple(items)
        else:
            return _scalar(value)
        self.sizes[id(copy)] = self.size - before
        return copy


def _fields(value: Any) -> Mapping[Any, Any] | None:
    """A dict, dataclass or pydantic model as a mapping."""
    if isinstance(value, dict | Mapping):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.model_dump() if hasattr(value, "model_dump") else None


def _scalar(value: Any) -> Any:
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if type(value).__module__ == "numpy" and not hasattr(value, "__len__"):
        return value.item()
    # Templates only ask whether an image or a sound is there.
    return f"<{_kind(value)}>"


def _message(index: int, message: Any) -> dict[Any, Any]:
    fields = _fields(message)
    if fields is None:
        raise InputTypeError(
            f"message {index} must be a dict with a role and content, not {_kind(message)}."
        )
    kept = {key: value for key, value in fields.items() if value is not None}
    for key in _REASONING_KEYS:
        if key in kept:
            return {"thinking": kept[key], **kept, "reasoning_content": kept[key]}
    return kept


def _tools(tools: Any) -> list[Any]:
    if isinstance(tools, str | Mapping) or not isinstance(tools, Iterable):
        raise InputTypeError(f"tools must be a list of JSON schemas, not {_kind(tools)}.")
    listed = list(tools)
    for index, tool in enumerate(listed):
        if _fields(tool) is None:
            raise InputTypeError(
                f"tool {index} must be a JSON schema as a dict, not {_kind(tool)}."
            )
    return listed


def _kind(value: Any) -> str:
    return type(value).__name__
