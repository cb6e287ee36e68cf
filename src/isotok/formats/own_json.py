"""isotok.json: a whole `Spec`, for tokenizers that tokenizer.json cannot express."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import orjson

from isotok.errors import UnsupportedError, brief
from isotok.formats.config import Settings
from isotok.io.files import Fields, is_id
from isotok.spec import (
    Bpe,
    Conventions,
    FixedLength,
    Metaspace,
    Origin,
    Rewrite,
    Spec,
    StripDecoder,
    stored,
)

NAME = "isotok.json"
VERSION_KEY = "isotok_format"
_VERSION = 1
# The native compiler checks the entries of these, which are too many for a loop here.
_BULK = {Mapping: dict, Sequence: list}
_hints = cache(get_type_hints)


def dumps(spec: Spec) -> bytes:
    document = {VERSION_KEY: _VERSION, **_plain(spec)}
    return orjson.dumps(document, default=_plain, option=orjson.OPT_PASSTHROUGH_DATACLASS)


def _plain(value: object) -> Any:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return stored.to_json(value, defaults=True)


def read(root: Fields) -> Spec:
    version = root.need(VERSION_KEY, int)
    if version != _VERSION:
        raise UnsupportedError(
            f"{root.path} has version {version} of isotok's format, and this isotok reads "
            f"version {_VERSION}; upgrade isotok."
        )
    fields = {key: value for key, value in root.values.items() if key != VERSION_KEY}
    settings = Settings(None, Fields(fields.pop("config", {}), root.path, "config"))
    spec: Spec = _record(Spec, Fields(fields, root.path))
    return replace(
        spec, config=settings.resolve(spec), origin=Origin(format=NAME, files=(str(root.path),))
    )


def _record(kind: Any, fields: Fields) -> Any:
    hints, known = _hints(kind), stored.RECORDS[kind].fields
    if unknown := fields.values.keys() - {"type", *(field.name for field in known)}:
        raise fields.error("is not a field that this isotok knows", min(unknown))
    values = {}
    for name, attribute, default in known:
        if name in fields.values:
            values[attribute] = _value(hints[attribute], fields.values[name], fields, name)
        elif default is stored.REQUIRED:
            raise fields.error("is missing", name)
        else:
            values[attribute] = default
    record = kind(**values)
    _check(record, fields)
    return record


def _check(record: object, fields: Fields) -> None:
    """What the readers of the other formats make sure of, and a field's type does not say."""
    match record:
        case Metaspace(char) | StripDecoder(char) if len(char) != 1:
            raise fields.error(f"needs one character, not {brief(char)}")
        case FixedLength(0):
            raise fields.error("must be at least 1", "length")
        case Rewrite(mapping) if not all(old and type(new) is str for old, new in mapping.items()):
            raise fields.error("must map texts that are not empty to texts", "mapping")
        case Bpe(scores=[*scores]) if not {float, int}.issuperset(map(type, scores)):
            raise fields.error("must hold only numbers", "scores")


def _value(hint: Any, value: Any, parent: Fields, key: str) -> Any:
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    kind = next((option for option in options if _fits(option, value)), None)
    if kind is None:
        raise parent.error(f"cannot be {brief(value)}", key)
    if kind in stored.RECORDS:
        return _record(kind, Fields(value, parent.path, f"{parent.place}.{key}".lstrip(".")))
    if (origin := get_origin(kind)) in (tuple, frozenset):
        member = get_args(kind)[0]
        return origin(_value(member, item, parent, f"{key}[{n}]") for n, item in enumerate(value))
    if kind is Conventions:
        return stored.CONVENTIONS[value]
    if kind is bytes:
        try:
            return base64.b64decode(value, validate=True)
        except ValueError as error:
            raise parent.error("is not base64", key) from error
    return value


def _fits(kind: Any, value: object) -> bool:
    origin = get_origin(kind)
    if origin is Literal:
        return value in get_args(kind)
    if origin is not None:
        return isinstance(value, _BULK.get(origin, list))
    if kind in stored.RECORDS:
        return isinstance(value, dict) and value.get("type") == stored.RECORDS[kind].name
    if kind is Conventions:
        return isinstance(value, str) and value in stored.CONVENTIONS
    if kind is int:
        return is_id(value)
    return isinstance(value, str if kind is bytes else kind)
