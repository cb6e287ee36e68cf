"""BERT's vocab.txt: one token a line, with the options in the config."""

from dataclasses import replace
from pathlib import Path

from isotok import spec, unicode
from isotok.errors import FormatError, UnsupportedError, brief
from isotok.formats.config import Settings
from isotok.formats.config.classes import class_named
from isotok.formats.config.tokens import named_id, with_declared_tokens
from isotok.io.files import read_text
from isotok.spec.post_processor import bert_template

_BERT_FAMILIES = (
    *("bert", "distilbert", "electra", "mobilebert", "squeezebert", "convbert", "layoutlm"),
    *("lxmert", "ernie", "megatronbert", "dpr", "dprcontextencoder", "dprquestionencoder"),
)


def read(path: Path, settings: Settings) -> spec.Spec:
    # Only LF ends a line: tokens may hold the other characters that `splitlines` cuts at.
    lines = read_text(path).rstrip("\r\n\t ").split("\n")
    vocab = {line.rstrip(unicode.white_space()): n for n, line in enumerate(lines)}
    usual = class_named("Bert").named_tokens
    defaults = {name: text for name, text in usual.items() if text in vocab}
    named = settings.named_tokens(defaults)
    _check_supported(path, settings)
    unk_token = named.get("unk_token") or "[UNK]"
    if unk_token not in vocab:
        raise FormatError(
            f"{path} is not a tokenizer file that isotok knows: as a vocab.txt it would need the "
            f"line {brief(unk_token)}. Give a tokenizer.json, vocab.json, vocab.txt, rank file, "
            "SentencePiece model or tekken.json."
        )
    normalizer = spec.BertNormalizer(
        handle_chinese_chars=settings.switch("tokenize_chinese_chars", True),
        strip_accents=settings.option("strip_accents", bool),
        # Lower-cased text could never reach the capitals of a cased vocabulary.
        lowercase=settings.switch("do_lower_case", "A" not in vocab),
    )
    bare = spec.Spec(
        spec.WordPiece(vocab, unk_token),
        normalizers=(normalizer,),
        pre_tokenizers=(spec.NamedPreTokenizer("BertPreTokenizer"),),
        decoders=(spec.WordPieceDecoder(),),
        config=spec.Config(defaults),
    )
    result = with_declared_tokens(bare, settings)
    if {"cls_token", "sep_token"} <= named.keys():
        (cls,), (sep,) = (named_id(name, result, settings) for name in ("cls_token", "sep_token"))
        result = replace(result, post_processor=bert_template(cls, sep))
    origin = spec.Origin(format="vocab.txt", files=(str(path), *settings.paths))
    return replace(result, origin=origin)


def _check_supported(path: Path, settings: Settings) -> None:
    family = settings.family()
    if family is not None and family not in _BERT_FAMILIES:
        cause = (
            f"belongs to the class {brief(family)}, which isotok cannot tell splits as BERT does"
        )
    elif not settings.switch("do_basic_tokenize", True) or settings.values.get("never_split"):
        cause = "comes with do_basic_tokenize off or a never_split list, which tokenizers lacks"
    else:
        return
    raise UnsupportedError(f"{path} {cause}; load the model's tokenizer.json instead.")
