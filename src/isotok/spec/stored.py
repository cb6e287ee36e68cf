"""The names under which a `Spec` is stored: in isotok.json, and in the hash that packs hold.

What users have stored must keep its meaning, so nothing here may change with the classes. A stored
field belongs to the class's field in the same place; a new one goes last in both, with a default.
"""

import dataclasses
from typing import Any, NamedTuple

from isotok import spec

REQUIRED: Any = object()
# Written only where they say something, since 0.1.0 refuses a field that it does not know.
_NOT_IN_EVERY_READER = {"silent", "doubles", "unk_score"}


class StoredField(NamedTuple):
    name: str
    attribute: str
    # What it means where a file leaves the field out. A hash always leaves that value out.
    default: Any


class StoredClass(NamedTuple):
    name: str
    fields: tuple[StoredField, ...]


def _record(kind: type, name: str, /, *required: str, **optional: Any) -> tuple[type, StoredClass]:
    defaults = dict.fromkeys(required, REQUIRED) | optional
    places = zip(defaults.items(), dataclasses.fields(kind), strict=False)
    fields = (StoredField(key, field.name, default) for (key, default), field in places)
    return kind, StoredClass(name, tuple(fields))


_FIRST, _SECOND = spec.TemplatePart("A", 0), spec.TemplatePart("B", 1)

# fmt: off
RECORDS = dict([
    _record(spec.Spec, "Spec", "model", added_tokens=(), normalizers=(), splits=(),
            template=spec.PostProcessor(), decoders=None,
            reference=spec.TOKENIZERS, config=spec.Config()),
    _record(spec.AddedToken, "AddedToken", "id", "content", special=False, normalized=False,
            single_word=False, lstrip=False, rstrip=False, in_text=True, silent=False),
    _record(spec.Pattern, "Pattern", "source", "dialect"),

    _record(spec.UnicodeForm, "UnicodeForm", "form"),
    _record(spec.CharFilter, "CharFilter", "name"),
    _record(spec.BertNormalizer, "BertNormalizer", clean_text=True, handle_chinese_chars=True,
            strip_accents=None, lowercase=True),
    _record(spec.Replace, "Replace", "pattern", "content"),
    _record(spec.Prepend, "Prepend", "text"),
    _record(spec.Strip, "Strip", "left", "right"),
    _record(spec.Precompiled, "Precompiled", "charsmap"),
    _record(spec.SentencePieceNormalizer, "SentencePieceNormalizer", "charsmap", protected=(),
            add_dummy_prefix=True, remove_extra_whitespaces=True, escape_whitespaces=True,
            whitespace_as_suffix=False),
    _record(spec.Rewrite, "Rewrite", "mapping"),

    _record(spec.Split, "Split", "pattern", behavior="Isolated", invert=False),
    _record(spec.ByteLevel, "ByteLevel", add_prefix_space=False, use_regex=False),
    _record(spec.Metaspace, "Metaspace", replacement="\u2581", prepend_scheme="always", split=True,
            doubles=False),
    _record(spec.Digits, "Digits", individual_digits=False),
    _record(spec.Punctuation, "Punctuation", behavior="Isolated"),
    _record(spec.FixedLength, "FixedLength", "length"),
    _record(spec.NamedPreTokenizer, "NamedSplit", "name"),

    _record(spec.Bpe, "Bpe", "vocab", merges=None, scores=None, unk_token=None, fuse_unk=False,
            byte_fallback=False, ignore_merges=False, prefix="", suffix="", user_defined=(),
            reserved=frozenset()),
    _record(spec.Unigram, "Unigram", "pieces", unk_id=None, byte_fallback=False, user_defined=(),
            reserved=frozenset(), unk_score=None),
    _record(spec.WordPiece, "WordPiece", "vocab", unk_token="[UNK]", prefix="##", max_chars=100),
    _record(spec.WordLevel, "WordLevel", "vocab", unk_token="<unk>"),

    _record(spec.PostProcessor, "Template", single=(_FIRST,), pair=(_FIRST, _SECOND), trims=()),
    _record(spec.TemplatePart, "TemplatePart", "content", type_id=0),
    _record(spec.TrimOffsets, "TrimOffsets", "add_prefix_space"),

    _record(spec.NamedDecoder, "NamedDecoder", "name"),
    _record(spec.StripDecoder, "StripDecoder", "content", "start", "stop"),
    _record(spec.WordPieceDecoder, "WordPieceDecoder", prefix="##", cleanup=True),
    _record(spec.SuffixDecoder, "SuffixDecoder", suffix="</w>"),
    _record(spec.CtcDecoder, "CtcDecoder", pad_token="<pad>", word_delimiter_token="|",
            cleanup=True),
    _record(spec.SentencePieceDecoder, "SentencePieceDecoder", "unk_id", "unk_surface",
            "control_ids", "byte_ids", "add_dummy_prefix", "remove_extra_whitespaces"),
])
# fmt: on
CONVENTIONS = {
    "tokenizers": spec.TOKENIZERS,
    "tiktoken": spec.TIKTOKEN,
    "sentencepiece": spec.SENTENCEPIECE,
    "mistral-common": spec.MISTRAL_COMMON,
    "llama.cpp": spec.LLAMA_CPP,
}


def to_json(value: Any, *, defaults: bool) -> Any:
    """One level of `value` as JSON's types, for an encoder's fallback. Bytes are not covered."""
    if record := RECORDS.get(type(value)):
        held = ((field, getattr(value, field.attribute)) for field in record.fields)
        kept = {
            field.name: part
            for field, part in held
            if (defaults and field.name not in _NOT_IN_EVERY_READER) or part != field.default
        }
        return {"type": record.name, **kept}
    if isinstance(value, spec.Conventions):
        return value.library if value in CONVENTIONS.values() else vars(value)
    if isinstance(value, frozenset):
        return sorted(value)
    return dict(value) if hasattr(value, "keys") else list(value)
