"""The settings that change a pipeline, where the config states them and its class takes them."""

from dataclasses import replace
from typing import Any

from isotok import spec
from isotok.formats.config.classes import TokenizerClass
from isotok.formats.config.settings import Settings

_LOWERCASE = spec.CharFilter("Lowercase")
_ESCAPE_SPACES = spec.Replace(spec.Pattern(" ", "literal"), spec.METASPACE)
_DROP_FIRST_SPACE = spec.StripDecoder(" ", 1, 0)
_BERT_FIELDS = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}


def with_stated_options(
    description: spec.Spec, settings: Settings, tokenizer_class: TokenizerClass
) -> spec.Spec:
    """A file that agrees with its config stays as it is."""
    values = {name: settings.option(name, bool) for name in tokenizer_class.options}
    stated = {name: value for name, value in values.items() if value is not None}
    description = replace(description, normalizers=_normalizers(description, stated))
    if "legacy" in tokenizer_class.options or tokenizer_class.name == "CodeLlama":
        return _with_llama_prefix(description, stated)
    if "add_prefix_space" in stated:
        return _with_prefix_space(description, stated["add_prefix_space"])
    return description


def _normalizers(
    description: spec.Spec, stated: dict[str, bool]
) -> tuple[spec.NormalizerStep, ...]:
    steps = description.normalizers
    if any(isinstance(step, spec.BertNormalizer) for step in steps):
        changes: Any = {field: stated[key] for key, field in _BERT_FIELDS.items() if key in stated}
        return tuple(
            replace(step, **changes) if isinstance(step, spec.BertNormalizer) else step
            for step in steps
        )
    lowercase = stated.get("do_lower_case")
    if lowercase is None or lowercase == (_LOWERCASE in steps):
        return steps
    if not lowercase:
        return tuple(step for step in steps if step != _LOWERCASE)
    # ALBERT and its kin lower-case just before their charsmap, and DeBERTa first.
    place = next((n for n, step in enumerate(steps) if isinstance(step, spec.Precompiled)), 0)
    return (*steps[:place], _LOWERCASE, *steps[place:])


def _with_prefix_space(description: spec.Spec, wanted: bool) -> spec.Spec:
    def changed(step: Any) -> Any:
        if isinstance(step, spec.ByteLevel | spec.TrimOffsets):
            return replace(step, add_prefix_space=wanted)
        if isinstance(step, spec.Metaspace) and wanted == (step.prepend_scheme == "never"):
            return replace(step, prepend_scheme="always" if wanted else "never")
        return step

    steps = tuple(map(changed, description.pre_tokenizers))
    if steps == description.pre_tokenizers:
        return description
    post_processor = replace(
        description.post_processor, trims=tuple(map(changed, description.post_processor.trims))
    )
    decoders = description.decoders and tuple(map(changed, description.decoders))
    return replace(
        description, pre_tokenizers=steps, post_processor=post_processor, decoders=decoders
    )


def _with_llama_prefix(description: spec.Spec, stated: dict[str, bool]) -> spec.Spec:
    """With `legacy`, text after an added token gets a metaspace too; without, only the start."""
    prepends = spec.Prepend(spec.METASPACE) in description.normalizers
    schemes = (
        s.prepend_scheme for s in description.pre_tokenizers if isinstance(s, spec.Metaspace)
    )
    held = "always" if prepends else next(schemes, "never")
    scheme: spec.PrependScheme = "never"
    if stated.get("add_prefix_space", held != "never"):
        scheme = "always" if stated.get("legacy", held == "always") else "first"
    if scheme == held:
        return description
    replaced = (spec.Prepend(spec.METASPACE), _ESCAPE_SPACES)
    decoders = [step for step in description.decoders or () if step != _DROP_FIRST_SPACE]
    decoders += [] if scheme == "never" else [_DROP_FIRST_SPACE]
    return replace(
        description,
        normalizers=tuple(step for step in description.normalizers if step not in replaced),
        pre_tokenizers=(
            *(step for step in description.pre_tokenizers if not isinstance(step, spec.Metaspace)),
            spec.Metaspace(spec.METASPACE, scheme, split=False),
        ),
        decoders=description.decoders and tuple(decoders),
    )
