"""The post-processor of a tokenizer.json, as a template."""

from dataclasses import replace
from typing import Literal

from isotok.compile.limits import check_template
from isotok.errors import UnsupportedError, brief
from isotok.formats.tokenizer_json.read_steps import type_name, unknown_type
from isotok.io.files import Fields, is_id
from isotok.spec import PostProcessor, TemplatePart, TrimOffsets
from isotok.spec.post_processor import bert_template, roberta_template


def post_processor(root: Fields) -> PostProcessor:
    return _processor(root.child("post_processor")) if "post_processor" in root else PostProcessor()


def _processor(fields: Fields) -> PostProcessor:
    name = type_name(fields, {"sep": "BertProcessing", "single": "TemplateProcessing"})
    if name in ("BertProcessing", "RobertaProcessing"):
        cls, sep = _named_id(fields, "cls"), _named_id(fields, "sep")
        # The reference tells these two apart by their fields, whatever `type` says.
        if "trim_offsets" in fields and "add_prefix_space" in fields:
            return replace(roberta_template(cls, sep), trims=_trims(fields))
        return bert_template(cls, sep)
    if name == "ByteLevel":
        return PostProcessor(trims=_trims(fields))
    if name == "TemplateProcessing":
        return PostProcessor(
            _parts(fields, "single", Literal["A"]), _parts(fields, "pair", Literal["A", "B"])
        )
    if name == "Sequence":
        return _sequence(fields)
    raise unknown_type(fields, name)


def _sequence(fields: Fields) -> PostProcessor:
    members = [_processor(child) for child in fields.children("processors")]
    shaping = [member for member in members if replace(member, trims=()) != PostProcessor()]
    if len(shaping) > 1:
        raise UnsupportedError(
            f"{fields.where()} is a Sequence of several templates, which isotok does not "
            "support; join them into one TemplateProcessing."
        )
    trims = tuple(trim for member in members for trim in member.trims)
    return replace(shaping[0] if shaping else PostProcessor(), trims=trims)


def _trims(fields: Fields) -> tuple[TrimOffsets, ...]:
    trim = TrimOffsets(fields.need("add_prefix_space", bool))
    return (trim,) if fields.need("trim_offsets", bool) else ()


def _named_id(fields: Fields, key: str) -> int:
    pair = fields.need(key, list)
    if len(pair) != 2 or not is_id(pair[1]):
        raise fields.error(f"must be a token and its id, not {brief(pair)}", key)
    return int(pair[1])


def _parts(fields: Fields, key: str, texts: object) -> tuple[TemplatePart, ...]:
    parts = []
    for entry in fields.children(key):
        if "Sequence" in entry:
            part = entry.child("Sequence")
            content = part.choice("id", texts)
        else:
            part = entry.child("SpecialToken")
            token = fields.child("special_tokens").child(part.need("id", str))
            content = tuple(token.need("ids", list))
            if not all(map(is_id, content)):
                raise token.error("must hold only ids", "ids")
        parts.append(TemplatePart(content, part.need("type_id", int)))
        # Here already, since every part may name the same long list of ids.
        check_template(parts)
    return tuple(parts)
