"""The description of a tokenizer that every format is read into and written from.

A `Spec` is plain data. Steps mean what they mean in tokenizers 0.23 unless their docstring names
another reference. Vocabularies are held as the parser produced them, since copying one costs as
much as compiling it; nothing may change them afterwards.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from isotok.errors import UnsupportedError

Reference = Literal["tokenizers", "tiktoken", "sentencepiece", "mistral-common"]
Dialect = Literal["literal", "oniguruma", "tiktoken"]
Behavior = Literal["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
PrependScheme = Literal["always", "first", "never"]


@dataclass(frozen=True)
class Pattern:
    source: str
    dialect: Dialect


@dataclass(frozen=True)
class AddedToken:
    """A token found in the text before the model runs. `special` ones are control tokens."""

    id: int
    content: str
    special: bool = False
    normalized: bool = False
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    # False for the control tokens of sentencepiece and mistral-common, which no text can spell.
    in_text: bool = True


# Normaliser steps


@dataclass(frozen=True)
class UnicodeForm:
    form: Literal["NFC", "NFD", "NFKC", "NFKD"]


@dataclass(frozen=True)
class CharFilter:
    """A normaliser without options that maps each character on its own."""

    name: Literal["Lowercase", "StripAccents", "Nmt", "ByteLevel"]


@dataclass(frozen=True)
class BertNormalizer:
    clean_text: bool = True
    handle_chinese_chars: bool = True
    strip_accents: bool | None = None
    lowercase: bool = True


@dataclass(frozen=True)
class Replace:
    """Both a normaliser step and a decoder step."""

    pattern: Pattern
    content: str


@dataclass(frozen=True)
class Prepend:
    text: str


@dataclass(frozen=True)
class Strip:
    left: bool
    right: bool


@dataclass(frozen=True)
class Precompiled:
    """A SentencePiece charsmap, applied grapheme by grapheme as tokenizers does."""

    charsmap: bytes = field(repr=False)


@dataclass(frozen=True)
class SentencePieceNormalizer:
    """sentencepiece's own normaliser. `protected` are the user-defined pieces, kept as they are."""

    charsmap: bytes = field(repr=False)
    protected: tuple[str, ...] = ()
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    escape_whitespaces: bool = True
    whitespace_as_suffix: bool = False


@dataclass(frozen=True)
class Rewrite:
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

# Split steps


@dataclass(frozen=True)
class Split:
    """tiktoken keeps only what matches, which is `Removed` with `invert`."""

    pattern: Pattern
    behavior: Behavior = "Isolated"
    invert: bool = False


@dataclass(frozen=True)
class ByteLevel:
    add_prefix_space: bool = False
    use_regex: bool = False


@dataclass(frozen=True)
class Metaspace:
    """Both a split step and a decoder step."""

    replacement: str = "\u2581"
    prepend_scheme: PrependScheme = "always"
    split: bool = True


@dataclass(frozen=True)
class Digits:
    individual_digits: bool = False


@dataclass(frozen=True)
class Punctuation:
    behavior: Behavior = "Isolated"


@dataclass(frozen=True)
class FixedLength:
    length: int


@dataclass(frozen=True)
class NamedSplit:
    """A split step without options."""

    name: Literal["Whitespace", "WhitespaceSplit", "BertPreTokenizer", "UnicodeScripts"]


SplitStep = Split | ByteLevel | Metaspace | Digits | Punctuation | FixedLength | NamedSplit

# Models. After a ByteLevel step, tokens are spelled in `byte_alphabet.ALPHABET`.


@dataclass(frozen=True)
class Bpe:
    """Byte-pair encoding.

    With `merges` (each a pair, or both parts joined by a space) only those pairs merge, in list
    order. Without, any pair merges whose concatenation is a token: the highest of `scores` (by id)
    first, as in sentencepiece, or else the lowest id first, as in tiktoken.
    """

    vocab: Mapping[str, int] = field(repr=False)
    merges: Sequence[str | Sequence[str]] | None = field(default=None, repr=False)
    scores: Sequence[float] | None = field(default=None, repr=False)
    unk_token: str | None = None
    fuse_unk: bool = False
    byte_fallback: bool = False
    ignore_merges: bool = False
    prefix: str = ""
    suffix: str = ""
    # sentencepiece's user-defined pieces: matched first in the normalised text and never merged.
    user_defined: tuple[str, ...] = ()
    # Ids in `vocab` that no text or merge gives: sentencepiece's control, unknown and byte pieces.
    reserved: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Unigram:
    """`pieces` holds (text, score) by id. Scores are summed as the spec's reference sums them."""

    pieces: Sequence[tuple[str, float]] = field(repr=False)
    unk_id: int | None = None
    byte_fallback: bool = False
    # As in `Bpe`; sentencepiece's unused pieces are reserved too.
    user_defined: tuple[str, ...] = ()
    reserved: frozenset[int] = frozenset()


@dataclass(frozen=True)
class WordPiece:
    vocab: Mapping[str, int] = field(repr=False)
    unk_token: str = "[UNK]"
    prefix: str = "##"
    max_chars: int = 100


@dataclass(frozen=True)
class WordLevel:
    vocab: Mapping[str, int] = field(repr=False)
    unk_token: str = "<unk>"


Model = Bpe | Unigram | WordPiece | WordLevel

# Templates


@dataclass(frozen=True)
class TemplatePart:
    """The first text ("A"), the second ("B") or fixed ids."""

    content: Literal["A", "B"] | tuple[int, ...]
    type_id: int = 0


@dataclass(frozen=True)
class TrimOffsets:
    """Leaves a token's outer spaces out of its span, as the ByteLevel post-processor can."""

    add_prefix_space: bool


@dataclass(frozen=True)
class Template:
    single: tuple[TemplatePart, ...] = (TemplatePart("A"),)
    pair: tuple[TemplatePart, ...] = (TemplatePart("A"), TemplatePart("B", 1))
    trims: tuple[TrimOffsets, ...] = ()

    def around_text(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The ids that go before a single text, and those that go after it."""
        sides: list[tuple[int, ...]] = [()]
        for part in self.single:
            if isinstance(part.content, tuple):
                sides[-1] += part.content
            else:
                sides.append(())
        if len(sides) != 2:
            raise UnsupportedError("a template for single texts must hold the text exactly once.")
        return sides[0], sides[1]


# Decoder steps


@dataclass(frozen=True)
class NamedDecoder:
    """A decoder step without options."""

    name: Literal["ByteLevel", "ByteFallback", "Fuse"]


@dataclass(frozen=True)
class StripDecoder:
    content: str
    start: int
    stop: int


@dataclass(frozen=True)
class WordPieceDecoder:
    prefix: str = "##"
    cleanup: bool = True


@dataclass(frozen=True)
class SuffixDecoder:
    """tokenizers' BPEDecoder."""

    suffix: str = "</w>"


@dataclass(frozen=True)
class CtcDecoder:
    pad_token: str = "<pad>"
    word_delimiter_token: str = "|"
    cleanup: bool = True


@dataclass(frozen=True)
class SentencePieceDecoder:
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


@dataclass(frozen=True)
class Origin:
    """Where a spec was read from."""

    source: str = ""
    format: str = ""
    # The files that decide the ids, the main one first.
    files: tuple[str, ...] = ()
    revision: str | None = None


@dataclass(frozen=True)
class Spec:
    model: Model
    added_tokens: tuple[AddedToken, ...] = ()
    normalizers: tuple[NormalizerStep, ...] = ()
    splits: tuple[SplitStep, ...] = ()
    template: Template = Template()
    # None joins tokens with spaces, as tokenizers does without a decoder.
    decoders: tuple[DecoderStep, ...] | None = None
    reference: Reference = "tokenizers"
    # What does not affect plain encoding, under tokenizer_config.json's names: `eos_token` and
    # its kin (as strings), `chat_template`, `model_max_length`, `padding_side` ...
    config: Mapping[str, Any] = field(default_factory=dict, repr=False)
    origin: Origin = Origin()
