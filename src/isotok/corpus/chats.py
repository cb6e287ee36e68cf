"""A chat record as people save it, to the messages, tools and variables that it stands for.

These are one tool call: as a template wants it, as OpenAI's API logs it, and as it comes out of
an Arrow table, whose structs have every key that any row has.

    {"name": "add", "arguments": {"a": 1}}
    {"name": "add", "arguments": "{\\"a\\": 1}"}
    {"name": "add", "arguments": {"a": 1, "city": null}, "id": null}
"""

import json
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from isotok.corpus.batches import BadRecord, field_missing
from isotok.errors import InputError, brief

USUAL_ROLES = ("system", "user", "assistant", "tool")
_ROLES = {"human": "user", "gpt": "assistant"} | {role: role for role in USUAL_ROLES}
# Where a null means something in a JSON schema.
_SCHEMA_VALUES = ("const", "default")


class Chat(NamedTuple):
    messages: list[dict[str, Any]]
    tools: list[Any] | None
    variables: dict[str, Any]


def columns(field: str) -> tuple[str, ...]:
    """The fields of a record that are read. The others are named as TRL names them."""
    return field, "tools", "documents", "chat_template_kwargs"


def as_json(item: object, field: str) -> bytes | BadRecord:
    """A Python record, or a bare list of messages, as a line of JSONL would hold it."""
    record: Any = item if hasattr(item, "keys") else {field: item}
    if field not in record:
        return field_missing(field, record)
    try:
        return orjson.dumps(
            {key: record[key] for key in columns(field) if key in record},
            default=_plain,
            # Left to orjson, a date that Arrow made of a string would come back spelled otherwise.
            option=orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_NON_STR_KEYS,
        )
    except TypeError as error:
        return BadRecord(0, f"it holds what JSON cannot ({error})")


def _plain(value: Any) -> Any:
    """pandas gives arrays for lists, and the clients of chat APIs give pydantic models."""
    if hasattr(value, "keys"):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else value.model_dump()


def parse(line: bytes, field: str) -> Chat | BadRecord:
    try:
        record = json.loads(line.decode("utf-8-sig"))
        if not isinstance(record, dict):
            record = {field: record}
        if field not in record:
            return field_missing(field, record)
        chat = from_record(record, field)
        if all(message["role"] != "assistant" for message in chat.messages):
            return BadRecord(0, "it has no message with the role 'assistant', so nothing to learn")
        return chat
    except UnicodeDecodeError:
        return BadRecord(0, "it is not UTF-8")
    except InputError as error:
        return BadRecord(0, str(error))
    except (ValueError, RecursionError) as error:
        return BadRecord(0, f"it is not JSON ({getattr(error, 'msg', error)})")


def from_record(record: dict[str, Any], field: str) -> Chat:
    """`record` is plain data. An InputError says what is wrong with "it", and no more."""
    messages = _objects(record[field], f"field {field!r}")
    tools = _objects(record.get("tools"), "field 'tools'")
    # Only a table gives a user a place for tool calls. Elsewhere a null argument is meant.
    if any(each.get("role") == "user" and each.get("tool_calls", ()) is None for each in messages):
        messages = _without_nulls(messages)
        if not isinstance(record.get("tools"), str):
            tools = _objects(_without_nulls(record.get("tools")), "field 'tools'")
    variables = _without_nulls(_unquoted(record.get("chat_template_kwargs")) or {})
    if not (isinstance(variables, dict) and all(isinstance(name, str) for name in variables)):
        raise InputError("its field 'chat_template_kwargs' is not an object")
    if isinstance(documents := _unquoted(record.get("documents")), list):
        variables["documents"] = _without_nulls(documents)
    messages = [_message(number, message) for number, message in enumerate(messages, 1)]
    return Chat(messages, _without_nulls(tools, _SCHEMA_VALUES) or None, variables)


def _message(number: int, given: dict[str, Any]) -> dict[str, Any]:
    message = {key: value for key, value in given.items() if value is not None}
    if "role" not in message and message.get("from") in ("system", "human", "gpt"):
        message |= {"role": message.pop("from"), "content": message.pop("value", None)}
    if not isinstance(role := message.get("role"), str):
        raise InputError(f"its message {number} has no role: {brief(given)}")
    message["role"] = _ROLES.get(role.strip().lower(), role)
    # A template would pass over these, and the model learn what the record does not mean.
    if message.get("weight", 1) != 1:
        raise InputError(f"its message {number} has a weight, and every answer counts the same")
    if "function_call" in message:
        raise InputError(f"its message {number} has a function_call in place of tool_calls")
    if isinstance(message.get("content"), list):
        message["content"] = _without_nulls(message["content"])
    if calls := _objects(message.pop("tool_calls", None), f"message {number}'s tool_calls"):
        message["tool_calls"] = calls
    elif message.get("content") is None:
        raise InputError(f"its message {number} has no content: {brief(given)}")
    for function in (call.get("function", call) for call in calls):
        if not (isinstance(function, dict) and function.get("name")):
            raise InputError(f"its message {number} has a tool call without a name")
    return message


def with_parsed_arguments(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Most templates would quote a string of JSON a second time. Servers parse it too."""

    def parsed(call: dict[str, Any]) -> dict[str, Any]:
        if isinstance(call.get("function"), dict):
            return call | {"function": parsed(call["function"])}
        arguments = _unquoted(call.get("arguments"))
        return call | {"arguments": arguments} if isinstance(arguments, dict) else call

    return [
        each | {"tool_calls": [*map(parsed, each["tool_calls"])]} if "tool_calls" in each else each
        for each in messages
    ]


def _objects(value: Any, name: str) -> list[dict[str, Any]]:
    """The list, or each of its items, may be a string of JSON. pandas writes NaN for none."""
    items = list(value) if isinstance(value, tuple) else _unquoted(value)
    if items in (None, "") or items != items:
        return []
    if isinstance(items, list):
        items = [*map(_unquoted, items)]
        if all(isinstance(item, dict) for item in items):
            return items
    raise InputError(f"its {name} is not a list of objects, but {brief(value)}")


def _unquoted(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _without_nulls(value: Any, kept: tuple[str, ...] = ()) -> Any:
    if isinstance(value, list):
        return [_without_nulls(item, kept) for item in value]
    if isinstance(value, dict):
        return {
            key: item if key in kept else _without_nulls(item, kept)
            for key, item in value.items()
            if item is not None or key in kept
        }
    return value
