"""A spec's steps and template as tokenizer.json spells them."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from isotok import spec
from isotok.errors import UnsupportedError
from isotok.formats.dialects import respell

Json = dict[str, Any]
Step = spec.NormalizerStep | spec.PreTokenizerStep | spec.DecoderStep

# Steps whose fields have the reference's names.
_TYPES: dict[type, str] = {
    spec.BertNormalizer: "BertNormalizer",
    spec.Digits: "Digits",
    spec.Punctuation: "Punctuation",
    spec.FixedLength: "FixedLength",
    spec.StripDecoder: "Strip",
    spec.WordPieceDecoder: "WordPiece",
    spec.SuffixDecoder: "BPEDecoder",
    spec.CtcDecoder: "CTC",
}


def steps(members: str, listed: Sequence[Step]) -> Json:
    return _sequence(members, [_step(step) for step in listed])


def _sequence(members: str, listed: list[Json]) -> Json:
    return listed[0] if len(listed) == 1 else {"type": "Sequence", members: listed}


def _step(step: Step) -> Json:
    match step:
        case spec.NamedDecoder("ByteLevel"):
            return _byte_level(add_prefix_space=True)
        case spec.ByteLevel(add_prefix_space, use_regex):
            return _byte_level(add_prefix_space=add_prefix_space, use_regex=use_regex)
        case (
            spec.UnicodeForm(name)
            | spec.CharFilter(name)
            | spec.NamedPreTokenizer(name)
            | spec.NamedDecoder(name)
        ):
            return {"type": name}
        case spec.Replace(pattern, content):
            return {"type": "Replace", "pattern": _pattern(pattern), "content": content}
        case spec.Split(pattern, behavior, invert):
            return {
                "type": "Split",
                "pattern": _pattern(pattern),
                "behavior": behavior,
                "invert": invert,
            }
        case spec.Metaspace(replacement, scheme, split, doubles):
            if doubles:
                raise UnsupportedError("tokenizers has no Metaspace that doubles its character")
            options = {"replacement": replacement, "prepend_scheme": scheme, "split": split}
            return {"type": "Metaspace", **options}
        case spec.Prepend(text):
            return {"type": "Prepend", "prepend": text}
        case spec.Strip(left, right):
            return {"type": "Strip", "strip_left": left, "strip_right": right}
        case spec.Precompiled(charsmap):
            return {
                "type": "Precompiled",
                "precompiled_charsmap": base64.b64encode(charsmap).decode(),
            }
    if type(step) not in _TYPES:
        raise UnsupportedError(f"tokenizers has no step like its {type(step).__name__}")
    return {"type": _TYPES[type(step)], **asdict(step)}


def _byte_level(*, add_prefix_space: bool, use_regex: bool = True) -> Json:
    options = {"add_prefix_space": add_prefix_space, "trim_offsets": True, "use_regex": use_regex}
    return {"type": "ByteLevel", **options}


def respelled(pattern: spec.Pattern) -> spec.Pattern:
    if pattern.dialect != "tiktoken":
        return pattern
    return spec.Pattern(respell(pattern, "oniguruma"), "oniguruma")


def _pattern(pattern: spec.Pattern) -> Json:
    return {"String" if pattern.dialect == "literal" else "Regex": respelled(pattern).source}


def post_processor(template: spec.PostProcessor, by_id: Mapping[int, str]) -> Json | None:
    processors = [_byte_level(add_prefix_space=trim.add_prefix_space) for trim in template.trims]
    if spec.PostProcessor(template.single, template.pair) != spec.PostProcessor():
        processors.append(_template(template, by_id))
    return _sequence("processors", processors) if processors else None


def _template(template: spec.PostProcessor, by_id: Mapping[int, str]) -> Json:
    named: dict[tuple[int, ...], Json] = {}

    def entry_of(part: spec.TemplatePart) -> Json:
        if isinstance(part.content, str):
            return {"Sequence": {"id": part.content, "type_id": part.type_id}}
        if part.content not in named:
            tokens = [by_id.get(token_id, "") for token_id in part.content]
            name = "".join(tokens)
            while any(entry["id"] == name for entry in named.values()):
                name += "'"
            named[part.content] = {"id": name, "ids": part.content, "tokens": tokens}
        return {"SpecialToken": {"id": named[part.content]["id"], "type_id": part.type_id}}

    return {
        "type": "TemplateProcessing",
        "single": [entry_of(part) for part in template.single],
        "pair": [entry_of(part) for part in template.pair],
        "special_tokens": {entry["id"]: entry for entry in named.values()},
    }
