"""The caller's messages, tools and variables as the plain data that a template may see."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from isotok import arguments
from isotok._native import plain_copy, settle_roles
from isotok.chat.provenance import GIVEN, SAID, trust_matches, trusted, with_bits
from isotok.errors import InputError, InputTypeError, IsotokError
from isotok.extras import require

# Choosing one of these is not writing text, and templates such as Phi's build a control token
# from the choice: '<|' + role + '|>'. Any other role is the user's text.
ROLES = {role: trusted(role) for role in ("assistant", "developer", "system", "tool", "user")}
# transformers copies a message's reasoning to the names that templates read.
_REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")
_SPEECH_KEYS = ("content", *_REASONING_KEYS)
_as_said, _as_given = partial(with_bits, bits=SAID), partial(with_bits, bits=GIVEN)
# Stands at the end of a text that is to be continued, to show where its rendering ends. The space
# shows whether the template trims it.
_CONTINUE_HERE = "ISOTOK_CONTINUES_HERE "


class AssistantTags(NamedTuple):
    pattern: re.Pattern[str]
    # The first character of each.
    starts: str


class Conversation:
    """Copies, so a template reaches no method of the caller's objects, and measures as it goes.

    The copies are trusted where they may spell a control token: all through the messages of the
    `vouched` roles, and at the `assistant_tags` in what an assistant says. `continued` names the
    field of the last message at whose end the text is to stop.
    """

    def __init__(
        self,
        messages: Any,
        tools: Any,
        variables: Mapping[str, Any],
        continued: str | None = None,
        vouched: list[str] | bool = False,
        assistant_tags: AssistantTags | None = None,
    ) -> None:
        self.is_all_vouched = vouched is True
        self._continued = continued
        if type(messages) is not list:
            messages = arguments.listed(
                "messages", messages, "a list of dicts with a role and content"
            )
        if not messages:
            raise InputError("the conversation is empty; give at least one message.")
        given = {"documents": None, **variables, "tools": None if tools is None else _tools(tools)}
        (copies, self.variables), self.size = plain_copy((messages, given), _simplified)
        if continued is not None:
            copies[-1] = _left_open(_completed(copies, -1, messages), continued)
        for index in settle_roles(copies, ROLES, assistant_tags.starts if assistant_tags else ""):
            copies[index] = _with_trust(_completed(copies, index, messages), assistant_tags)
        if vouched is True:
            copies, self.variables = _changed((copies, self.variables), trusted)
        elif vouched:
            roles = _known_roles(vouched, copies)
            copies = [_changed(m, trusted) if m.get("role") in roles else m for m in copies]
        self.messages: list[dict[Any, Any]] = copies
        self.variables["messages"] = copies

    def note_speakers(self) -> None:
        """Has the provenance of each text say whether an assistant says it, or is given it."""
        for message in self.messages:
            is_assistant = message.get("role") == "assistant"
            for key, value in message.items():
                if is_assistant and key in _SPEECH_KEYS:
                    message[key] = _changed(value, _as_said)
                elif is_assistant and key != "tool_responses":
                    # Templates repeat a call's name and id beside its result.
                    message[key] = _changed(value, _as_said, only_under="arguments")
                elif key != "role":
                    message[key] = _changed(value, _as_given)
        for name in ("documents", "tools"):
            self.variables[name] = _changed(self.variables[name], _as_given)

    def end_in(self, text: str) -> int | None:
        """Where the continued field ends in the rendered `text`, if there is one."""
        if self._continued is None:
            return None
        end = text.rfind(_CONTINUE_HERE.strip())
        if end < 0:
            raise InputError(
                f"the chat template leaves out the end of the last message's {self._continued}, so "
                "that cannot be continued; drop continue_final_message."
            )
        return end if text.startswith(_CONTINUE_HERE, end) else len(text[:end].rstrip())


def plain_data(value: Any) -> Any:
    try:
        return plain_copy(value, _simplified)[0]
    except (OverflowError, RecursionError, TypeError, ValueError) as error:
        raise not_plain_data(error) from None


def not_plain_data(error: Exception) -> IsotokError:
    """The caller's objects run code of their own as they are compared, iterated and hashed."""
    if isinstance(error, IsotokError):
        return error
    if isinstance(error, RecursionError):
        return InputError(
            "the conversation holds itself or is nested too deeply; pass data that json.dumps "
            "would take."
        )
    return InputTypeError(
        f"an argument of the chat cannot be read ({error}); pass messages, tools and options as "
        "plain lists, dicts, strings, numbers and booleans."
    )


def _changed(value: Any, change: Callable[[str], str], only_under: str | None = None) -> Any:
    """`value` with each text in it changed, or just those under one key."""
    if isinstance(value, str):
        return value if only_under else change(value)
    if isinstance(value, list | tuple):
        return type(value)(_changed(item, change, only_under) for item in value)
    if not isinstance(value, dict):
        return value
    return {
        _changed(key, change, only_under): _changed(
            item, change, None if key == only_under else only_under
        )
        for key, item in value.items()
    }


def _fields(value: Any) -> Mapping[Any, Any] | None:
    """A dict, dataclass or pydantic model as a mapping."""
    if isinstance(value, (dict, Mapping)):
        return value
    if isinstance(value, type):
        return None
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    dumped = value.model_dump() if hasattr(value, "model_dump") else None
    return dumped if isinstance(dumped, Mapping) else None


def _simplified(value: Any) -> Any:
    """The str, number, list, tuple or dict that stands for an object of any other class."""
    if isinstance(value, str):
        return str.__str__(value)
    if (fields := _fields(value)) is not None:
        return dict(fields.items())
    if isinstance(value, list | tuple):
        return list(value) if isinstance(value, list) else tuple(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if type(value).__module__ == "numpy" and not hasattr(value, "__len__"):
        return value.item()
    # pandas holds lists so.
    if type(value).__module__ == "numpy" and getattr(value, "ndim", 0) == 1:
        return value.tolist()
    # Templates only ask whether an image or a sound is there.
    return f"<{_kind(value)}>"


def _with_trust(message: dict[Any, Any], tags: AssistantTags | None) -> dict[Any, Any]:
    role = message.get("role")
    if isinstance(role, str) and role in ROLES:
        message["role"] = ROLES[role]
    if role == "assistant" and tags:
        trust = partial(trust_matches, tags.pattern)
        message |= {key: _changed(message[key], trust) for key in _SPEECH_KEYS if key in message}
    return message


def _completed(copies: list[Any], index: int, given: list[Any]) -> dict[Any, Any]:
    if not isinstance(message := copies[index], dict):
        name = f"message {index % len(copies)}"
        raise arguments.wrong_type(name, "a dict with a role and content", given[index])
    kept = {key: value for key, value in message.items() if value is not None}
    for key in _REASONING_KEYS:
        if key in kept:
            return {"thinking": kept[key], **kept, "reasoning_content": kept[key]}
    return kept


def _left_open(message: dict[Any, Any], field: str) -> dict[Any, Any]:
    """`message` with the end of that field's text shown."""
    value = message.get(field)
    if isinstance(value, str):
        # The template may read the reasoning under any of its names.
        names = _REASONING_KEYS if field in _REASONING_KEYS else (field,)
        return message | {key: value + _CONTINUE_HERE for key in names if message.get(key) == value}
    parts = list(value) if isinstance(value, list | tuple) else []
    for index in reversed(range(len(parts))):
        part = parts[index]
        if isinstance(part, dict) and isinstance(part.get("text"), str):
            parts[index] = {**part, "text": part["text"] + _CONTINUE_HERE}
            return message | {field: parts}
    raise InputError(
        f"continue_final_message needs a last message with text as its {field!r}; that message "
        f"has {', '.join(map(repr, message)) or 'no fields'}. Name a field that "
        "holds text, or drop continue_final_message."
    )


def _known_roles(roles: list[str], messages: list[dict[Any, Any]]) -> list[str]:
    for role in roles:
        if role not in ROLES and all(message.get("role") != role for message in messages):
            raise InputError(
                f"parse_special names the role {role!r}, which no message has; pass True, False "
                f"or roles such as {', '.join(ROLES)}."
            )
    return roles


def _tools(tools: Any) -> list[Any]:
    listed = arguments.listed("tools", tools, "a list of JSON schemas or functions")
    return [_schema(*entry) for entry in enumerate(listed)]


def _schema(index: int, tool: Any) -> Any:
    if _fields(tool) is not None:
        return tool
    if isinstance(tool, list):
        raise InputTypeError(
            f"tool {index} is a list; for tools that differ by conversation, pass records such as "
            '{"messages": [...], "tools": [...]} to chat_inputs.'
        )
    if not (inspect.isfunction(tool) or inspect.ismethod(tool)):
        raise arguments.wrong_type(f"tool {index}", "a JSON schema as a dict, or a function", tool)
    # Models are trained on the schemas of transformers, whose rules change with its versions.
    utilities = require("transformers.utils", extra="transformers", purpose="A function as a tool")
    get_json_schema = utilities.get_json_schema
    try:
        return get_json_schema(tool)
    except Exception as error:  # Evaluating a type hint runs the caller's code.
        raise InputError(
            f"tool {index}, {tool.__name__}, gives no schema ({error}); give it type hints and a "
            "docstring with an Args: section, or pass the JSON schema as a dict."
        ) from error


def _kind(value: Any) -> str:
    return type(value).__name__
