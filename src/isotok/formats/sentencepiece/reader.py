"""SentencePiece's .model files, as sentencepiece 0.2 reads them."""

import math
from collections import Counter
from dataclasses import replace
from enum import IntEnum
from pathlib import Path
from typing import Any

from isotok import spec
from isotok.errors import FormatError, UnsupportedError, brief
from isotok.formats.config import Settings
from isotok.formats.config.tokens import with_declared_tokens, wrapping
from isotok.formats.sentencepiece.proto import parse
from isotok.spec.byte_alphabet import BYTE_TOKENS

_UNIGRAM, _BPE = 1, 2
_OTHER_MODELS = {3: "word", 4: "char"}

# Classes of transformers that hand out sentencepiece's ids as they are. Others shift or reorder
# them (XLM-R, mBART, NLLB), or change the text first (ALBERT, XLNet).
_T5_FAMILIES = ("t5", "mt5")
_PLAIN_FAMILIES = (
    *("llama", "codellama", "mistral", "mixtral", "gemma", "gemma2", "gemma3", "gemma3text"),
    *_T5_FAMILIES,
)


class _Kind(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


class _Tokens:
    def __init__(self, proto: Any, path: Path) -> None:
        self.path = path
        self.byte_fallback: bool = proto.trainer.byte_fallback
        self.texts: list[str] = [token.text.decode() for token in proto.pieces]
        self.scores: list[float] = [token.score for token in proto.pieces]
        self.vocab = {text: n for n, text in enumerate(self.texts)}
        self._ids: dict[int, list[int]] = {kind: [] for kind in _Kind}
        for n, token in enumerate(proto.pieces):
            self._ids.get(token.kind, self._ids[_Kind.NORMAL]).append(n)
        self._check()

    def ids(self, *kinds: _Kind) -> list[int]:
        return sorted(n for kind in kinds for n in self._ids[kind])

    def of(self, *kinds: _Kind) -> tuple[str, ...]:
        return tuple(self.texts[n] for n in self.ids(*kinds))

    @property
    def unk_id(self) -> int | None:
        return next(iter(self._ids[_Kind.UNKNOWN]), None)

    def _check(self) -> None:
        unknowns = len(self._ids[_Kind.UNKNOWN])
        if len(self.vocab) < len(self.texts):
            problem = f"has the token {brief(Counter(self.texts).most_common(1)[0][0])} twice"
        elif "" in self.vocab:
            problem = "has an empty token"
        elif unknowns > 1 or not (unknowns or self.byte_fallback):
            problem = f"has {unknowns} unknown tokens instead of one"
        elif set(self.of(_Kind.BYTE)) != (BYTE_TOKENS if self.byte_fallback else set()):
            problem = "must have all 256 byte tokens with byte_fallback, and none without"
        elif not all(map(math.isfinite, self.scores)):
            problem = "has a score that is not a finite number"
        elif "\0" in "".join(self.texts):
            raise self.unsupported("a token that holds a NUL character")
        else:
            return
        raise FormatError(f"{self.path} {problem}; it is damaged, so fetch it again.")

    def unsupported(self, feature: str) -> UnsupportedError:
        return UnsupportedError(
            f"{self.path} is a SentencePiece model with {feature}, which isotok does not support; "
            "load the model's tokenizer.json if it has one."
        )


def read_sentencepiece(path: Path, settings: Settings, *, whole_folder: bool) -> spec.Spec:
    """The file alone gives sentencepiece's ids. A whole folder adds its config's tokens."""
    proto = parse(path)
    try:
        tokens = _Tokens(proto, path)
        named_tokens = _named_tokens(proto, tokens)
        unk_surface = proto.trainer.unk_surface.decode()
    except UnicodeDecodeError as error:
        raise FormatError(f"{path} has a token that is not UTF-8; fetch it again.") from error
    if proto.denormalizer.charsmap:
        raise tokens.unsupported("a denormaliser")
    model = _model(proto.trainer.model_type, tokens)
    prefixed = proto.normalizer.add_dummy_prefix
    if whole_folder:
        prefixed = prefixed and settings.switch("add_prefix_space", True)
    normalizer = spec.SentencePieceNormalizer(
        proto.normalizer.charsmap,
        tokens.of(_Kind.USER_DEFINED),
        prefixed,
        proto.normalizer.remove_extra_whitespaces,
        proto.normalizer.escape_whitespaces,
        proto.trainer.whitespace_as_suffix,
    )
    result = spec.Spec(
        model,
        normalizers=(normalizer,),
        decoders=(_decoder(tokens, normalizer, unk_surface),),
        conventions=spec.SENTENCEPIECE,
        config=spec.Config(named_tokens),
    )
    is_t5 = settings.family() in _T5_FAMILIES
    if whole_folder:
        result = _with_folder_settings(result, normalizer, tokens, settings)
    added = {
        n: spec.AddedToken(n, tokens.texts[n], special=True, in_text=False)
        for n in tokens.ids(_Kind.CONTROL)
    } | {token.id: token for token in result.added_tokens}
    result = replace(result, added_tokens=tuple(added.values()))
    has_bos = "bos_token" in named_tokens and not is_t5
    return replace(
        result,
        post_processor=wrapping(result, settings, bos=has_bos, eos=is_t5),
        origin=spec.Origin(format="sentencepiece", files=(str(path), *settings.paths)),
    )


def _decoder(
    tokens: _Tokens, normalizer: spec.SentencePieceNormalizer, unk_surface: str
) -> spec.SentencePieceDecoder:
    return spec.SentencePieceDecoder(
        tokens.unk_id,
        unk_surface,
        frozenset(tokens.ids(_Kind.CONTROL)),
        frozenset(tokens.ids(_Kind.BYTE)),
        normalizer.add_dummy_prefix,
        normalizer.remove_extra_whitespaces,
    )


def _named_tokens(proto: Any, tokens: _Tokens) -> dict[str, str]:
    controls = tokens.of(_Kind.CONTROL)
    stated = {
        name: getattr(proto.trainer, f"{name}_piece").decode() for name in ("bos", "eos", "pad")
    }
    texts = {f"{name}_token": text for name, text in stated.items() if text in controls}
    if tokens.unk_id is not None:
        texts["unk_token"] = tokens.texts[tokens.unk_id]
    return texts


def _model(model_type: int, tokens: _Tokens) -> spec.Bpe | spec.Unigram:
    user_defined = tokens.of(_Kind.USER_DEFINED)
    reserved = frozenset(tokens.ids(_Kind.UNKNOWN, _Kind.CONTROL, _Kind.UNUSED, _Kind.BYTE))
    if model_type == _UNIGRAM:
        scored = list(zip(tokens.texts, tokens.scores, strict=True))
        return spec.Unigram(scored, tokens.unk_id, tokens.byte_fallback, user_defined, reserved)
    if model_type != _BPE:
        raise tokens.unsupported(f"the model type {_OTHER_MODELS.get(model_type, model_type)!r}")
    if tokens.ids(_Kind.UNUSED):
        raise tokens.unsupported("BPE and UNUSED tokens")
    # sentencepiece merges strings, so it can build on a character that has no id. We merge ids.
    normal = tokens.of(_Kind.NORMAL)
    if strays := set("".join(normal)).difference(normal, user_defined):
        raise tokens.unsupported(f"BPE tokens that hold {min(strays)!r}, itself not a token")
    return spec.Bpe(
        tokens.vocab,
        scores=tokens.scores,
        unk_token=next(iter(tokens.of(_Kind.UNKNOWN)), None),
        fuse_unk=True,
        byte_fallback=tokens.byte_fallback,
        user_defined=user_defined,
        reserved=reserved,
    )


def _with_folder_settings(
    bare: spec.Spec, normalizer: spec.SentencePieceNormalizer, tokens: _Tokens, settings: Settings
) -> spec.Spec:
    family = settings.family()
    if family is not None and family not in _PLAIN_FAMILIES:
        raise UnsupportedError(
            f"{tokens.path} belongs to the class {brief(family)}, whose ids need not be "
            "SentencePiece's; load the model's tokenizer.json, or name this file itself for "
            "SentencePiece's own ids."
        )
    if not settings.paths:
        return bare
    if family in _T5_FAMILIES:
        bare = replace(bare, added_tokens=_sentinels(tokens, settings))
    tokenizer_class = settings.tokenizer_class(bare)
    usual = {
        key: text for key, text in tokenizer_class.named_tokens.items() if text in tokens.vocab
    }
    bare = replace(bare, config=spec.Config({**bare.config.named_tokens, **usual}))
    takes_legacy = family is None or "legacy" in tokenizer_class.options
    if takes_legacy and normalizer.add_dummy_prefix and not settings.switch("legacy", True):
        # Only the start of the text gets a metaspace, and not what follows an added token.
        bare = replace(
            bare,
            normalizers=(replace(normalizer, add_dummy_prefix=False),),
            pre_tokenizers=(spec.Metaspace(prepend_scheme="first", split=False),),
        )
    result = with_declared_tokens(bare, settings)
    # The model finds its user-defined tokens itself, without starting a new text after them.
    user_defined = set(tokens.of(_Kind.USER_DEFINED))
    kept = (t for t in result.added_tokens if t.special or t.content not in user_defined)
    return replace(result, added_tokens=tuple(kept))


def _sentinels(tokens: _Tokens, settings: Settings) -> tuple[spec.AddedToken, ...]:
    """T5's `<extra_id_N>`, which count down from the end of the vocabulary."""
    count, size = settings.option("extra_ids", int), len(tokens.texts)
    if count is not None and count > size:
        raise FormatError(f"{settings} has more extra_ids ({count:,}) than tokens; repair it.")
    texts = [f"<extra_id_{n}>" for n in reversed(range(100 if count is None else count))]
    if tokens.vocab.keys() & texts:
        return ()
    return tuple(spec.AddedToken(n, text, True) for n, text in enumerate(texts, size))
