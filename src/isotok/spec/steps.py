"""The steps that normalise, pre-tokenize and decode text.

They mean what they mean in tokenizers 0.23 unless their docstring names another reference.
"""

from collections.abc import Iterable, Mapping
from dataclasses import field
from typing import Literal

from isotok.spec.frozen import Frozen, Record

METASPACE = "\u2581"

# llama.cpp's has Oniguruma's syntax, and its own characters for \p{L}, M, N, P and S.
Dialect = Literal["literal", "oniguruma", "tiktoken", "llama.cpp"]
Behavior = Literal["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
PrependScheme = Literal["always", "first", "never"]


class Pattern(Record):
    source: str
    dialect: Dialect


# Normaliser steps


class UnicodeForm(Record):
    form: Literal["NFC", "NFD", "NFKC", "NFKD"]


class CharFilter(Record):
    """A normaliser without options that maps each character on its own.

    LowercaseBase is llama.cpp's: it drops controls, and keeps of any other character the first of
    its canonical decomposition, in lower case.
    """

    name: Literal["Lowercase", "StripAccents", "Nmt", "ByteLevel", "LowercaseBase"]


class BertNormalizer(Record):
    clean_text: bool = True
    handle_chinese_chars: bool = True
    strip_accents: bool | None = None
    lowercase: bool = True


class Replace(Record):
    """Both a normaliser step and a decoder step."""

    pattern: Pattern
    content: str


class Prepend(Record):
    text: str


class Strip(Record):
    left: bool
    right: bool


class Precompiled(Record):
    """A SentencePiece charsmap, applied grapheme by grapheme as tokenizers does."""

    charsmap: bytes = field(repr=False)


class SentencePieceNormalizer(Record):
    """sentencepiece's own normaliser. `protected` are the user-defined tokens, kept as they are."""

    charsmap: bytes = field(repr=False)
    protected: tuple[str, ...] = ()
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    escape_whitespaces: bool = True
    whitespace_as_suffix: bool = False


class Rewrite(Frozen):
    """Replaces each leftmost-longest key by its value. Both a normaliser and a decoder step.

    It does not apply to the content of normalised added tokens, which spell rewritten text.
    """

    mapping: Mapping[str, str] = field(repr=False)


NormalizerStep = (
    UnicodeForm
    | CharFilter
    | BertNormalizer
    | Replace
    | Prepend
    | Strip
    | Precompiled
    | SentencePieceNormalizer
    | Rewrite
)

# Pre-tokenizer steps


class Split(Record):
    """tiktoken keeps only what matches, which is `Removed` with `invert`."""

    pattern: Pattern
    behavior: Behavior = "Isolated"
    invert: bool = False


class ByteLevel(Record):
    add_prefix_space: bool = False
    use_regex: bool = False


class Metaspace(Record):
    """Both a pre-tokenizer step and a decoder step."""

    replacement: str = METASPACE
    prepend_scheme: PrependScheme = "always"
    split: bool = True
    # With "always", a piece that starts with the replacement gets another.
    doubles: bool = False


class Digits(Record):
    individual_digits: bool = False


class Punctuation(Record):
    behavior: Behavior = "Isolated"


class FixedLength(Record):
    length: int


class NamedPreTokenizer(Record):
    """A pre-tokenizer step without options."""

    name: Literal["Whitespace", "WhitespaceSplit", "BertPreTokenizer", "UnicodeScripts"]


PreTokenizerStep = (
    Split | ByteLevel | Metaspace | Digits | Punctuation | FixedLength | NamedPreTokenizer
)

# Decoder steps


class NamedDecoder(Record):
    """A decoder step without options."""

    name: Literal["ByteLevel", "ByteFallback", "Fuse"]


class StripDecoder(Record):
    content: str
    start: int
    stop: int


class WordPieceDecoder(Record):
    prefix: str = "##"
    cleanup: bool = True


class SuffixDecoder(Record):
    """tokenizers' BPEDecoder."""

    suffix: str = "</w>"


class CtcDecoder(Record):
    pad_token: str = "<pad>"
    word_delimiter_token: str = "|"
    cleanup: bool = True


class SentencePieceDecoder(Record):
    """sentencepiece's own decoder; the only step where it is used."""

    unk_id: int | None
    unk_surface: str
    control_ids: frozenset[int]
    byte_ids: frozenset[int]
    add_dummy_prefix: bool
    remove_extra_whitespaces: bool


DecoderStep = (
    NamedDecoder
    | Replace
    | Rewrite
    | Metaspace
    | StripDecoder
    | WordPieceDecoder
    | SuffixDecoder
    | CtcDecoder
    | SentencePieceDecoder
)


def adds_prefix(normalizers: Iterable[NormalizerStep]) -> bool:
    """Whether they put something before each text, and so before a normalised added token."""
    return any(
        isinstance(step, Prepend)
        or (isinstance(step, SentencePieceNormalizer) and step.add_dummy_prefix)
        for step in normalizers
    )
