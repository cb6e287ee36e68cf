"""The normalisers, pre-tokenizers and decoders of a tokenizer.json."""

import base64
from collections.abc import Callable, Mapping
from typing import TypeVar

from isotok import spec
from isotok.errors import UnsupportedError, brief
from isotok.io.files import Fields

Step = TypeVar("Step")


def pattern(fields: Fields) -> spec.Pattern:
    inner = fields.child("pattern")
    if "Regex" in inner:
        return spec.Pattern(inner.need("Regex", str), "oniguruma")
    return spec.Pattern(inner.need("String", str), "literal")


def _replace(fields: Fields) -> spec.Replace:
    return spec.Replace(pattern(fields), fields.need("content", str))


def _metaspace(fields: Fields) -> spec.Metaspace:
    # Files from before `prepend_scheme` have only `add_prefix_space`.
    prefixed = fields.get("add_prefix_space", True)
    scheme = fields.choice("prepend_scheme", spec.PrependScheme, "always" if prefixed else "never")
    if not prefixed and scheme != "never":
        raise fields.error(f"has add_prefix_space false but prepend_scheme {scheme!r}")
    return spec.Metaspace(fields.char("replacement"), scheme, fields.get("split", True))


def _precompiled(fields: Fields) -> spec.Precompiled:
    encoded = fields.need("precompiled_charsmap", str)
    try:
        return spec.Precompiled(base64.b64decode(encoded, validate=True))
    except ValueError as error:
        raise fields.error("is not base64", "precompiled_charsmap") from error


def _fixed_length(fields: Fields) -> spec.FixedLength:
    length = fields.get("length", 5)
    if length == 0:
        raise fields.error("must be at least 1", "length")
    return spec.FixedLength(length)


_NORMALIZERS: dict[str, Callable[[Fields], spec.NormalizerStep]] = {
    "NFC": lambda _: spec.UnicodeForm("NFC"),
    "NFD": lambda _: spec.UnicodeForm("NFD"),
    "NFKC": lambda _: spec.UnicodeForm("NFKC"),
    "NFKD": lambda _: spec.UnicodeForm("NFKD"),
    "Lowercase": lambda _: spec.CharFilter("Lowercase"),
    "StripAccents": lambda _: spec.CharFilter("StripAccents"),
    "Nmt": lambda _: spec.CharFilter("Nmt"),
    "ByteLevel": lambda _: spec.CharFilter("ByteLevel"),
    "BertNormalizer": lambda f: spec.BertNormalizer(
        f.need("clean_text", bool),
        f.need("handle_chinese_chars", bool),
        f.optional("strip_accents", bool),
        f.need("lowercase", bool),
    ),
    "Replace": _replace,
    "Prepend": lambda f: spec.Prepend(f.need("prepend", str)),
    "Strip": lambda f: spec.Strip(f.need("strip_left", bool), f.need("strip_right", bool)),
    "Precompiled": _precompiled,
}

_PRE_TOKENIZERS: dict[str, Callable[[Fields], spec.PreTokenizerStep]] = {
    "Split": lambda f: spec.Split(
        pattern(f), f.choice("behavior", spec.Behavior), f.need("invert", bool)
    ),
    "CharDelimiterSplit": lambda f: spec.Split(
        spec.Pattern(f.char("delimiter"), "literal"), "Removed"
    ),
    "ByteLevel": lambda f: spec.ByteLevel(
        f.need("add_prefix_space", bool), f.get("use_regex", True)
    ),
    "Metaspace": _metaspace,
    "Digits": lambda f: spec.Digits(f.need("individual_digits", bool)),
    "Punctuation": lambda f: spec.Punctuation(f.choice("behavior", spec.Behavior, "Isolated")),
    "FixedLength": _fixed_length,
    "Whitespace": lambda _: spec.NamedPreTokenizer("Whitespace"),
    "WhitespaceSplit": lambda _: spec.NamedPreTokenizer("WhitespaceSplit"),
    "BertPreTokenizer": lambda _: spec.NamedPreTokenizer("BertPreTokenizer"),
    "UnicodeScripts": lambda _: spec.NamedPreTokenizer("UnicodeScripts"),
}

_DECODERS: dict[str, Callable[[Fields], spec.DecoderStep]] = {
    "ByteLevel": lambda _: spec.NamedDecoder("ByteLevel"),
    "ByteFallback": lambda _: spec.NamedDecoder("ByteFallback"),
    "Fuse": lambda _: spec.NamedDecoder("Fuse"),
    "Replace": _replace,
    "Metaspace": _metaspace,
    "Strip": lambda f: spec.StripDecoder(
        f.char("content"), f.need("start", int), f.need("stop", int)
    ),
    "WordPiece": lambda f: spec.WordPieceDecoder(f.need("prefix", str), f.need("cleanup", bool)),
    "BPEDecoder": lambda f: spec.SuffixDecoder(f.need("suffix", str)),
    "CTC": lambda f: spec.CtcDecoder(
        f.need("pad_token", str), f.need("word_delimiter_token", str), f.need("cleanup", bool)
    ),
}

# The earliest files have no `type`. As in the reference, a field then tells what a step is.
_UNTYPED_NORMALIZERS = {
    "clean_text": "BertNormalizer",
    "strip_left": "Strip",
    "normalizers": "Sequence",
    "precompiled_charsmap": "Precompiled",
    "pattern": "Replace",
    "prepend": "Prepend",
}
_UNTYPED_DECODERS = {
    "suffix": "BPEDecoder",
    "prefix": "WordPiece",
    "pad_token": "CTC",
    "pattern": "Replace",
    "start": "Strip",
}


def type_name(fields: Fields, untyped: Mapping[str, str]) -> str:
    """The object's `type`, or else the name that the first of the `untyped` fields implies."""
    if "type" not in fields:
        for key, name in untyped.items():
            if key in fields:
                return name
    return fields.need("type", str)


def unknown_type(fields: Fields, name: str) -> UnsupportedError:
    return UnsupportedError(
        f"{fields.where()} has the type {brief(name)}, which is not part of tokenizers 0.23; "
        "correct it, or load another file of the model, such as its .model."
    )


def _flatten(
    fields: Fields,
    members: str,
    readers: Mapping[str, Callable[[Fields], Step]],
    untyped: Mapping[str, str],
) -> tuple[Step, ...]:
    name = type_name(fields, untyped)
    if name == "Sequence":
        inner = (_flatten(child, members, readers, untyped) for child in fields.children(members))
        return tuple(step for steps in inner for step in steps)
    if name not in readers:
        raise unknown_type(fields, name)
    return (readers[name](fields),)


def normalizers(root: Fields) -> tuple[spec.NormalizerStep, ...]:
    if "normalizer" not in root:
        return ()
    return _flatten(root.child("normalizer"), "normalizers", _NORMALIZERS, _UNTYPED_NORMALIZERS)


def pre_tokenizers(root: Fields) -> tuple[spec.PreTokenizerStep, ...]:
    if "pre_tokenizer" not in root:
        return ()
    return _flatten(root.child("pre_tokenizer"), "pretokenizers", _PRE_TOKENIZERS, {})


def decoders(root: Fields) -> tuple[spec.DecoderStep, ...] | None:
    if "decoder" not in root:
        return None
    return _flatten(root.child("decoder"), "decoders", _DECODERS, _UNTYPED_DECODERS)
