"""A tokenizers pipeline around vocab.txt, or around vocab.json and merges.txt.

These files hold no pipeline. tokenizers reads the vocabulary itself and gets the rest, which is
what the config files ask for, from the spec.
"""

from dataclasses import asdict
from types import ModuleType
from typing import Any

from isotok import spec
from isotok.errors import UnsupportedError


def build(tokenizers: ModuleType, description: spec.Spec) -> Any:
    tokenizer = tokenizers.Tokenizer(_model(tokenizers.models, description))
    for name, module, steps in (
        ("normalizer", tokenizers.normalizers, description.normalizers),
        ("pre_tokenizer", tokenizers.pre_tokenizers, description.pre_tokenizers),
        ("decoder", tokenizers.decoders, description.decoders),
    ):
        if steps:
            parts = [_step(tokenizers, module, step) for step in steps]
            setattr(tokenizer, name, module.Sequence(parts))
    # tokenizers numbers new tokens itself, so their ids are checked too.
    flags = "special", "normalized", "single_word", "lstrip", "rstrip"
    tokenizer.add_tokens(
        [
            tokenizers.AddedToken(token.content, **{flag: getattr(token, flag) for flag in flags})
            for token in sorted(description.added_tokens, key=lambda token: token.id)
        ]
    )
    return tokenizer


def _model(models: ModuleType, description: spec.Spec) -> Any:
    model, files = description.model, description.origin.files
    if isinstance(model, spec.WordPiece):
        return models.WordPiece.from_file(files[0], unk_token=model.unk_token)
    assert isinstance(model, spec.Bpe)
    options = {"unk_token": model.unk_token, "end_of_word_suffix": model.suffix}
    return models.BPE.from_file(*files[:2], **{key: v for key, v in options.items() if v})


def _step(tokenizers: ModuleType, module: ModuleType, step: object) -> Any:
    match step:
        case spec.UnicodeForm(form):
            return getattr(module, form)()
        case spec.CharFilter() | spec.NamedPreTokenizer() | spec.NamedDecoder():
            return getattr(module, step.name)()
        case spec.BertNormalizer() | spec.ByteLevel():
            return getattr(module, type(step).__name__)(**asdict(step))
        case spec.Replace(spec.Pattern(source, "oniguruma"), content):
            return module.Replace(tokenizers.Regex(source), content)
        case spec.Replace(spec.Pattern(text, "literal"), content):
            return module.Replace(text, content)
        case spec.Split(spec.Pattern(source, "oniguruma"), "Isolated" | "Removed" as kind, invert):
            return module.Split(tokenizers.Regex(source), kind.lower(), invert)
        case spec.WordPieceDecoder():
            return module.WordPiece(**asdict(step))
        case spec.SuffixDecoder(suffix):
            return module.BPEDecoder(suffix)
    raise UnsupportedError(f"A bare vocabulary with {step} cannot be verified; save it first.")
