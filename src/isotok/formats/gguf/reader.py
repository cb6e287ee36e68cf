"""From a GGUF file's metadata to a `Spec`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from isotok import spec
from isotok.errors import FormatError, InputError, UnsupportedError, brief
from isotok.formats.gguf import models
from isotok.formats.gguf.pre_tokenizers import PRE_TOKENIZERS, PreTokenizer
from isotok.formats.gguf.tokens import PREFIX, Kind, Tokens
from isotok.io.gguf import Metadata, read_metadata
from isotok.spec.config import length_limit
from isotok.spec.post_processor import bert_template, roberta_template, wrapping_template

FORMAT = "gguf"
# In `Config.other`: the name by which llama.cpp splits as the spec does, if there is one.
PRE_TOKENIZER_SETTING = "gguf_pre_tokenizer"

# The models, with the ids that llama.cpp takes where a file names none.
_DEFAULT_IDS: dict[str, dict[str, int]] = {
    "gpt2": {"bos": 11, "eos": 11},
    "gemma4": {},
    "llama": {"unk": 0, "bos": 1, "eos": 2},
    "bert": {"pad": 0, "unk": 100, "bos": 101, "sep": 102, "mask": 103},
    "t5": {"pad": 0, "eos": 1, "unk": 2},
}
# From our names to the file's, whose "seperator" is spelled so.
_NAMES = {"unk": "unknown", "sep": "seperator", "pad": "padding"} | {
    name: name for name in ("bos", "eos", "mask", "eot", "eom")
}
_TEMPLATE = "tokenizer.chat_template"


def read_gguf(path: Path, pattern: str | None) -> spec.Spec:
    metadata = read_metadata(path)
    kind = _model_kind(metadata)
    if pattern is not None and kind != "gpt2":
        raise InputError(f"{path} has a {kind!r} tokenizer, which takes no pattern; leave it out.")
    tokens = Tokens(metadata)
    stated = {ours: n for ours, name in _NAMES.items() if (n := tokens.stated_id(name)) is not None}
    ids = {name: n for name, n in _DEFAULT_IDS[kind].items() if n < len(tokens.texts)} | stated
    prefixed = metadata.switch(PREFIX + "add_space_prefix", kind == "llama")
    name, adds_bos = None, kind == "llama"
    if kind == "llama":
        bare = models.sentencepiece(tokens, ids["unk"], prefixed)
    elif kind == "bert":
        bare = models.word_piece(tokens, _needed(metadata, ids, "unk"))
    elif kind == "t5":
        bare = models.unigram(tokens, _needed(metadata, ids, "unk"), prefixed)
    else:
        name, rule = _pre_tokenizer(metadata, "gemma4" if kind == "gemma4" else pattern)
        bare = models.bpe(tokens, rule, "llama.cpp" if name else "tiktoken", name)
        adds_bos = rule.adds_bos
    # A default that is an ordinary token, as GPT-2's comma is, deserves no name.
    named = {key: n for key, n in ids.items() if key in stated or n in tokens.kinds}
    adds_bos = metadata.switch(PREFIX + "add_bos_token", adds_bos) or name == "gemma4"
    return replace(
        bare,
        added_tokens=tokens.added(),
        post_processor=_template(metadata, kind, ids, adds_bos),
        decoders=_decoders(bare, tokens, prefixed),
        conventions=spec.LLAMA_CPP,
        config=_config(tokens, kind, named, name),
        origin=spec.Origin(format=FORMAT, files=(str(path),)),
    )


def _model_kind(metadata: Metadata) -> str:
    kind = metadata.text(PREFIX + "model")
    if kind in (None, "none", "no_vocab"):
        raise FormatError(
            f"{metadata.name} holds no tokenizer; give the language model's file, and of a split "
            "model the first part."
        )
    if kind not in _DEFAULT_IDS:
        raise UnsupportedError(
            f"{metadata.name} has a tokenizer of the kind {brief(kind)}, and isotok reads "
            f"{', '.join(_DEFAULT_IDS)}; load the model's tokenizer.json if it has one."
        )
    return kind


def _pre_tokenizer(metadata: Metadata, pattern: str | None) -> tuple[str | None, PreTokenizer]:
    """`pattern` is a name or a regex, and takes the place of the file's name."""
    own = metadata.text(PREFIX + "pre")
    name = own if pattern is None else pattern
    if name in PRE_TOKENIZERS:
        return name, PRE_TOKENIZERS[name]
    if pattern is None:
        problem = f"the pre-tokenizer {brief(own)}, which is unknown" if own else "no pre-tokenizer"
        raise UnsupportedError(
            f"{metadata.name} names {problem}, and a guess would give wrong ids; pass pattern= "
            "(--pattern) with the model's split regex, or with a name of llama.cpp's such as "
            '"gpt-2" or "llama-bpe". For a file without a name, llama.cpp takes "default".'
        )
    if pattern.replace("-", "").replace("_", "").replace(".", "").isalnum():
        raise InputError(
            f"The pattern {brief(pattern)} is no name that llama.cpp knows; give a regex, or one "
            f"of {', '.join(sorted(PRE_TOKENIZERS))}."
        )
    return None, PRE_TOKENIZERS.get(own or "", PreTokenizer(()))._replace(patterns=(pattern,))


def _needed(metadata: Metadata, ids: Mapping[str, int], name: str) -> int:
    if name not in ids:
        raise metadata.damaged(f"needs a {name}_token and has none")
    return ids[name]


def _template(
    metadata: Metadata, kind: str, ids: Mapping[str, int], adds_bos: bool
) -> spec.PostProcessor:
    if kind == "bert":
        return bert_template(_needed(metadata, ids, "bos"), _needed(metadata, ids, "sep"))
    adds_eos = metadata.switch(PREFIX + "add_eos_token", kind == "t5")
    before = (_needed(metadata, ids, "bos"),) if adds_bos else ()
    after = (_needed(metadata, ids, "eos"),) if adds_eos else ()
    if before and after == (ids.get("sep"),):
        return roberta_template(*before, *after)
    return wrapping_template(before, after)


def _decoders(bare: spec.Spec, tokens: Tokens, prefixed: bool) -> tuple[spec.DecoderStep, ...]:
    joining: spec.DecoderStep = spec.NamedDecoder("ByteLevel")
    if spec.ByteLevel() not in bare.pre_tokenizers:
        byte_ids = frozenset(tokens.ids(Kind.BYTE))
        joining = spec.SentencePieceDecoder(None, "", frozenset(), byte_ids, False, False)
    return (joining, spec.StripDecoder(" ", 1, 0)) if prefixed else (joining,)


def _config(tokens: Tokens, kind: str, ids: Mapping[str, int], name: str | None) -> spec.Config:
    metadata = tokens.metadata
    named = {f"{key}_token": tokens.texts[n] for key, n in ids.items()}
    input_names: tuple[str, ...] = ("input_ids", "attention_mask")
    if kind == "bert":
        input_names = ("input_ids", "token_type_ids", "attention_mask")
        named = {key.replace("bos", "cls"): text for key, text in named.items()}
    templates = {
        key.removeprefix(_TEMPLATE)[1:] or "default": source
        for key in metadata.keys()  # noqa: SIM118
        if f"{key}.".startswith(f"{_TEMPLATE}.") and (source := metadata.text(key))
    }
    length = metadata.number(f"{metadata.text('general.architecture')}.context_length")
    return spec.Config(
        named,
        model_max_length=length_limit(length),
        model_input_names=input_names,
        chat_templates=templates,
        other={PRE_TOKENIZER_SETTING: name} if name else {},
    )
