"""isotok.json: a `Spec` field for field, for tokenizers that tokenizer.json cannot express."""

import base64
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import orjson

from isotok.errors import UnsupportedError
from isotok.formats.files import Fields, brief, is_id
from isotok.spec import Bpe, FixedLength, Metaspace, Origin, Rewrite, Spec, StripDecoder

NAME = "isotok.json"
VERSION_KEY = "isotok_format"
_VERSION = 1
# The native compiler checks the entries of these, which are too many for a loop here.
_BULK = {Mapping: dict, Sequence: list}


def dumps(spec: Spec) -> bytes:
    fields = _plain(spec)
    del fields["origin"]
    return orjson.dumps(
        {VERSION_KEY: _VERSION, **fields}, default=_plain, option=orjson.OPT_PASSTHROUGH_DATACLASS
    )


def _plain(value: object) -> Any:
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"type": type(value).__name__, **fields}
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence):
        return list(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def read(root: Fields) -> Spec:
    version = root.need(VERSION_KEY, int)
    if version != _VERSION:
        raise UnsupportedError(
            f"{root.path} has version {version} of isotok's format, and this isotok reads "
            f"version {_VERSION}; upgrade isotok."
        )
    fields = {key: value for key, value in root.values.items() if key != VERSION_KEY}
    spec: Spec = _record(Spec, Fields(fields, root.path))
    return replace(spec, origin=Origin(format=NAME, files=(str(root.path),)))


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def _record(kind: Any, fields: Fields) -> Any:
    hints = _hints(kind)
    if unknown := fields.values.keys() - hints.keys() - {"type"}:
        raise fields.error("is not a field that this isotok knows", min(unknown))
    values = {
        key: _value(hints[key], value, fields, key)
        for key, value in fields.values.items()
        if key != "type"
    }
    for field in dataclasses.fields(kind):
        if field.name not in values and field.default is field.default_factory:
            raise fields.error("is missing", field.name)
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
    if dataclasses.is_dataclass(kind):
        return _record(kind, Fields(value, parent.path, f"{parent.place}.{key}".lstrip(".")))
    if (origin := get_origin(kind)) in (tuple, frozenset):
        member = get_args(kind)[0]
        return origin(_value(member, item, parent, f"{key}[{n}]") for n, item in enumerate(value))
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
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return isinstance(value, dict) and value.get("type") == kind.__name__
    if kind is int:
        return is_id(value)
    return isinstance(value, str if kind is bytes else kind)
