"""vocab.json with merges.txt. These files hold no pipeline, so the config's class supplies it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from isotok import spec
from isotok.compile.limits import LONGEST_TOKEN
from isotok.errors import FormatError, UnsupportedError, brief
from isotok.formats.config import Settings
from isotok.formats.config.classes import class_named
from isotok.formats.config.tokens import named_id, with_declared_tokens, wrapping
from isotok.formats.tokenizer_json.reader import without_header
from isotok.io.files import Fields, is_id, read_text
from isotok.spec import split_patterns
from isotok.spec.byte_alphabet import ALPHABET
from isotok.spec.frozen import Merges
from isotok.spec.post_processor import roberta_template


@dataclass(frozen=True)
class _Family:
    # The class whose named tokens it has.
    class_name: str
    normalizers: tuple[spec.NormalizerStep, ...] = ()
    # Without a pre-tokenizer of its own, a family splits by the ByteLevel step's GPT-2 pattern.
    pre_tokenizers: tuple[spec.PreTokenizerStep, ...] = ()
    suffix: str = ""
    # The named tokens that open and close a text as in RoBERTa's template.
    frame: tuple[str, str] | None = None
    # Tokens that come before a text, which then ends with EOS.
    prompt: tuple[str, ...] = ()


_BYTE_DECODER = (spec.NamedDecoder("ByteLevel"),)
_GPT2 = _Family("GPT2")
_ROBERTA = _Family("Roberta", frame=("cls_token", "sep_token"))
_QWEN2 = _Family(
    "Qwen2",
    (spec.UnicodeForm("NFC"),),
    (spec.Split(spec.Pattern(split_patterns.QWEN, "oniguruma")),),
)
_CLIP = _Family(
    "CLIP",
    (
        spec.UnicodeForm("NFC"),
        spec.Replace(spec.Pattern(r"\s+", "oniguruma"), " "),
        spec.CharFilter("Lowercase"),
    ),
    (spec.Split(spec.Pattern(split_patterns.CLIP, "oniguruma"), "Removed", invert=True),),
    suffix="</w>",
    frame=("bos_token", "eos_token"),
)
_FAMILIES = {
    **dict.fromkeys(("gpt2", "gptneo", "gptj", "opt", "codegen"), _GPT2),
    "whisper": replace(_GPT2, prompt=("<|startoftranscript|>", "<|notimestamps|>")),
    **dict.fromkeys(("roberta", "bart", "longformer", "led"), _ROBERTA),
    "qwen2": _QWEN2,
    "clip": _CLIP,
}


def read(vocab_file: Fields, merges_path: Path, settings: Settings) -> spec.Spec:
    vocab = vocab_file.values
    for token, token_id in vocab.items():
        if not is_id(token_id):
            raise vocab_file.error(f"gives {brief(token)} the id {brief(token_id)}")
    family = _family(vocab_file, settings)
    merges = _merges(merges_path)
    prefixed = settings.switch("add_prefix_space", False)
    byte_level = spec.ByteLevel(
        prefixed, use_regex=not family.pre_tokenizers or bool(family.suffix)
    )
    defaults = class_named(family.class_name).named_tokens
    unk_token = settings.named_tokens(defaults).get("unk_token")
    bare = spec.Spec(
        spec.Bpe(
            vocab,
            Merges(merges),
            unk_token=unk_token if family.suffix else None,
            suffix=family.suffix,
        ),
        normalizers=family.normalizers,
        pre_tokenizers=(*family.pre_tokenizers, byte_level),
        decoders=_BYTE_DECODER,
        config=spec.Config(defaults),
    )
    result = with_word_ends(with_declared_tokens(bare, settings))
    _check_complete(vocab, merges, result.added_tokens, merges_path)
    files = (str(vocab_file.path), str(merges_path), *settings.paths)
    return replace(
        result,
        post_processor=_template(family, settings, result),
        origin=spec.Origin(format="vocab.json", files=files),
    )


def with_word_ends(description: spec.Spec) -> spec.Spec:
    """CLIP's class turns each `</w>` into a space after its decoder; these steps do it within."""
    model = description.model
    if not (isinstance(model, spec.Bpe) and model.suffix and description.decoders == _BYTE_DECODER):
        return description
    spell_space = spec.Replace(spec.Pattern(" ", "literal"), ALPHABET[ord(" ")])
    decoders = (spec.SuffixDecoder(model.suffix), spell_space, *_BYTE_DECODER)
    return replace(description, decoders=decoders)


def _merges(path: Path) -> list[str]:
    # The byte alphabet has no white space, so none of it is part of a token.
    lines = list(filter(None, map(str.strip, read_text(path).splitlines())))
    if not lines:
        raise FormatError(f"{path} is empty; fetch it again.")
    return without_header(lines)


def _family(vocab_file: Fields, settings: Settings) -> _Family:
    name, vocab = settings.family(), vocab_file.values
    if name in _FAMILIES:
        return _FAMILIES[name]
    if name is None and "Ġ" in vocab and "a</w>" not in vocab:
        # With no class to say so, a token that the vocabulary lacks is not made up.
        return _GPT2 if "<|endoftext|>" in vocab else _Family("")
    cause = f"belongs to the class {brief(name)}" if name else "is not GPT-2's kind of vocabulary"
    raise UnsupportedError(
        f"{vocab_file.path} {cause}, whose way of splitting text is not in these files and is "
        "unknown to isotok; load the model's tokenizer.json instead."
    )


def _template(family: _Family, settings: Settings, result: spec.Spec) -> spec.PostProcessor:
    if family.prompt:
        ids = {token.content: token.id for token in result.added_tokens}
        before = tuple(ids[text] for text in family.prompt if text in ids)
        after = named_id("eos_token", result, settings)
        single = (spec.TemplatePart(before), spec.TemplatePart("A"))
        return spec.PostProcessor(
            (*single, spec.TemplatePart(after)),
            (*single, spec.TemplatePart("B", 1), spec.TemplatePart(after, 1)),
        )
    if family.frame is None:
        return wrapping(result, settings, bos=False, eos=False)
    (cls,), (sep,) = (named_id(name, result, settings) for name in family.frame)
    trim = spec.TrimOffsets(settings.switch("add_prefix_space", False))
    trims = (trim,) if settings.switch("trim_offsets", not family.suffix) else ()
    return replace(roberta_template(cls, sep), trims=trims)


def _check_complete(
    vocab: Mapping[str, int], merges: Sequence[str], added: Sequence[spec.AddedToken], path: Path
) -> None:
    """A merges.txt cut at a line end still parses, but leaves many tokens that nothing builds."""
    tolerated = max(100, len(vocab) // 100)
    if len(vocab) - len(merges) <= 256 + tolerated:
        return
    built = {merge.replace(" ", "") for merge in merges} | {token.content for token in added}
    stranded = sum(
        any(token[:cut] in vocab and token[cut:] in vocab for cut in range(1, len(token)))
        for token in vocab.keys() - built
        if len(token) <= LONGEST_TOKEN
    )
    if stranded > tolerated:
        raise FormatError(
            f"{path} has no merge for {stranded:,} tokens of its vocabulary; it is cut short or "
            "belongs to another model, so fetch it again."
        )
