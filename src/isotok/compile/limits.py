"""The limits on a tokenizer's steps, which keep time and memory in proportion to its input.

docs/limits.md lists them with those of patterns and of the native core.
"""

from collections.abc import Iterator, Mapping, Sequence

from isotok import spec
from isotok.compile.pattern.parse import parse
from isotok.compile.pattern.shape import can_be_empty
from isotok.errors import UnsupportedError

# These two are the native core's as well: native/image/vocabulary.hpp and native/base/text.hpp.
LONGEST_TOKEN = 8192
MOST_GROWTH = 256

MOST_STEPS = 1000
# Each of these can double the text.
MOST_SPELLING_STEPS = 4
LONGEST_KEY = 1024
LONGEST_TEMPLATE = 1000


def check_limits(description: spec.Spec) -> None:
    decoders = description.decoders or ()
    _check("normaliser steps", len(description.normalizers), MOST_STEPS)
    _check("pre-tokenizer steps", len(description.pre_tokenizers), MOST_STEPS)
    _check("decoder steps", len(decoders), MOST_STEPS)
    _check("steps that trim offsets", len(description.post_processor.trims), MOST_STEPS)
    spelling = sum(
        isinstance(step, spec.ByteLevel | spec.Metaspace) for step in description.pre_tokenizers
    )
    _check("ByteLevel and Metaspace pre-tokenizer steps", spelling, MOST_SPELLING_STEPS)
    check_template(description.post_processor.single)
    check_template(description.post_processor.pair)
    longest = max((len(key) for step in decoders for key in _keys(step)), default=0)
    _check("characters in a text that a decoder step looks for", longest, LONGEST_KEY)
    if description.conventions.longest_added_first:
        longest = max((len(token.content) for token in description.added_tokens), default=0)
        _check("characters in an added token", longest, LONGEST_KEY)
    if _growth(decoders) > MOST_GROWTH:
        raise UnsupportedError(
            f"the decoder can turn one character into more than {MOST_GROWTH}, which is isotok's "
            "limit; shorten its replacements, or the longest morphemes."
        )


def check_template(parts: Sequence[spec.TemplatePart]) -> None:
    size = sum(len(part.content) or 1 for part in parts)
    _check("ids and texts in a template", size, LONGEST_TEMPLATE)


def _check(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise UnsupportedError(
            f"the tokenizer has more {what} than isotok's limit, {limit:,}; "
            "remove some from its file."
        )


def _keys(step: spec.DecoderStep) -> Iterator[str]:
    match step:
        case spec.Replace(spec.Pattern(key, "literal")) | spec.SuffixDecoder(key):
            yield key
        case spec.Rewrite(mapping):
            yield from mapping
        case spec.CtcDecoder(pad, delimiter):
            yield from (pad, delimiter)


def _growth(decoders: Sequence[spec.DecoderStep]) -> float:
    """A bound on the characters that one character becomes, worked out from the last step back.

    Characters are told apart, so that replacements which do not feed each other do not multiply:
    a -> bb and then b -> ccc give 6, but a -> bb and c -> ddd only 3.
    """
    usual, larger = 1.0, dict[str, float]()

    def size(text: str) -> float:
        return sum(larger.get(char, usual) for char in text)

    for step in reversed(decoders):
        if replacements := _replacements(step):
            shares = [(old, size(new) / len(old)) for old, new in replacements.items() if old]
            for old, share in shares:
                larger |= {char: share for char in old if share > size(char)}
            continue
        # Any other step may turn any character into any other.
        usual = max(usual, *larger.values(), 1)
        larger = {}
        if isinstance(step, spec.Replace):
            inserted = size(step.content)
            usual = usual + inserted if can_be_empty(parse(step.pattern)) else max(usual, inserted)
        elif "" in _keys(step):
            usual *= 2
    return max(usual, *larger.values(), 1)


def _replacements(step: spec.DecoderStep) -> Mapping[str, str]:
    match step:
        case spec.Replace(spec.Pattern(old, "literal"), new) if old:
            return {old: new}
        case spec.Rewrite(mapping):
            return mapping
    return {}
