"""A spec as tokenizer.json and tokenizer_config.json.

Where these cannot be exact, UnsupportedError holds the reason as a clause for a longer message.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import orjson

from isotok.errors import UnsupportedError, brief
from isotok.formats import merge_order
from isotok.formats.tokenizer_json import write_steps
from isotok.formats.tokenizer_json.reader import assign_ids
from isotok.formats.tokenizer_json.scores import to_write
from isotok.formats.tokenizer_json.write_steps import Json
from isotok.spec import (
    LLAMA_CPP,
    SENTENCEPIECE,
    TIKTOKEN,
    TOKENIZERS,
    AddedToken,
    Bpe,
    Model,
    Spec,
    Split,
    Unigram,
    WordPiece,
)
from isotok.spec.byte_alphabet import reads_as_other_bytes

# transformers would rebuild parts of the pipeline from these, or look for other files and code.
_PIPELINE_OPTIONS = (
    *("add_bos_token", "add_eos_token", "add_prefix_space", "trim_offsets", "legacy", "from_slow"),
    *("do_lower_case", "strip_accents", "tokenize_chinese_chars", "fix_mistral_regex", "backend"),
    *("tokenizer_class", "auto_map", "name_or_path", "fast_tokenizer_files"),
)


def as_tokenizer_json(spec: Spec) -> Spec:
    """`spec` as a tokenizer.json holds it: with listed merges, and patterns in its dialect."""
    _check_expressible(spec)
    added = tuple(_added_in_order(spec))
    model = _with_merges(spec.model)
    return replace(
        spec,
        model=model if assign_ids(added, model) == added else _holding(model, added),
        added_tokens=added,
        pre_tokenizers=tuple(
            replace(step, pattern=write_steps.respelled(step.pattern))
            if isinstance(step, Split)
            else step
            for step in spec.pre_tokenizers
        ),
        conventions=TOKENIZERS,
    )


def tokenizer_json(spec: Spec) -> bytes:
    spec = as_tokenizer_json(spec)
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": token.id, **token_fields(token)} for token in spec.added_tokens],
        "normalizer": write_steps.steps("normalizers", spec.normalizers)
        if spec.normalizers
        else None,
        "pre_tokenizer": write_steps.steps("pretokenizers", spec.pre_tokenizers)
        if spec.pre_tokenizers
        else None,
        "post_processor": write_steps.post_processor(spec.post_processor, spec.tokens_by_id()),
        "decoder": None if spec.decoders is None else write_steps.steps("decoders", spec.decoders),
        "model": _model(spec.model),
    }
    return orjson.dumps(document)


def tokenizer_config(spec: Spec, extras: Json) -> bytes:
    config = {
        key: value
        for key, value in spec.config.items()
        if key not in _PIPELINE_OPTIONS and not key.endswith("_file")
    }
    config["added_tokens_decoder"] = {str(t.id): token_fields(t) for t in _added_in_order(spec)}
    # The one class that runs tokenizer.json as it is written.
    config["tokenizer_class"] = "PreTrainedTokenizerFast"
    return orjson.dumps(config | extras, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _check_expressible(spec: Spec) -> None:
    if spec.conventions == SENTENCEPIECE:
        raise UnsupportedError(
            "sentencepiece normalises, breaks ties and treats control tokens in ways that "
            "tokenizers cannot copy"
        )
    if spec.conventions == LLAMA_CPP:
        raise UnsupportedError(
            "llama.cpp finds added tokens, classes characters and leaves out unknown ones in ways "
            "that tokenizers cannot copy"
        )
    owners: dict[int, str] = {}
    for token in spec.added_tokens:
        name = brief(token.content)
        if not token.in_text:
            raise UnsupportedError(
                f"no text can spell its control token {name}, and tokenizers has no such tokens"
            )
        if owners.setdefault(token.id, name) != name:
            raise UnsupportedError(
                f"{owners[token.id]} and {name} share the id {token.id}, and tokenizers keeps one "
                "name for each id"
            )
        if spec.conventions == TIKTOKEN and reads_as_other_bytes(token.content):
            raise UnsupportedError(f"tokenizers would decode its special token {name} as bytes")


def _added_in_order(spec: Spec) -> list[AddedToken]:
    return sorted(spec.added_tokens, key=lambda token: token.id)


def token_fields(token: Any) -> Json:
    """Those of an added token but its id, as tokenizers' `AddedToken` and its JSON name them."""
    flags = ("content", "single_word", "lstrip", "rstrip", "normalized", "special")
    return {flag: getattr(token, flag) for flag in flags}


def _with_merges(model: Model) -> Model:
    if not isinstance(model, Bpe) or model.merges is not None:
        return model
    return replace(model, merges=merge_order.merges_of_ranks(model.vocab))


def _holding(model: Model, added: Sequence[AddedToken]) -> Model:
    """tokenizers numbers added tokens without gaps, but leaves those of the vocabulary alone."""
    if isinstance(model, Bpe):
        # No merge leads to the new entries. One character would be found without a merge.
        safe = all(
            model.vocab[token.content] == token.id
            if token.content in model.vocab
            else len(token.content) > 1 and not reads_as_other_bytes(token.content)
            for token in added
        )
        if safe:
            vocab = {**model.vocab, **{token.content: token.id for token in added}}
            return replace(model, vocab=vocab)
    moved = next(a for a, b in zip_longest(added, assign_ids(added, model)) if a != b)
    raise UnsupportedError(f"tokenizers would not give {brief(moved.content)} the id {moved.id}")


def _model(model: Model) -> Json:
    if isinstance(model, Unigram):
        options = {"unk_id": model.unk_id, "byte_fallback": model.byte_fallback}
        return {"type": "Unigram", **options, "vocab": _scored(model)}
    common = {"unk_token": model.unk_token, "vocab": dict(model.vocab)}
    if isinstance(model, Bpe):
        return {
            "type": "BPE",
            "dropout": None,
            "continuing_subword_prefix": model.prefix or None,
            "end_of_word_suffix": model.suffix or None,
            "fuse_unk": model.fuse_unk,
            "byte_fallback": model.byte_fallback,
            "ignore_merges": model.ignore_merges,
            **common,
            "merges": list(model.merges or ()),
        }
    if isinstance(model, WordPiece):
        return {
            "type": "WordPiece",
            "continuing_subword_prefix": model.prefix,
            "max_input_chars_per_word": model.max_chars,
            **common,
        }
    return {"type": "WordLevel", **common}


def _scored(model: Unigram) -> list[tuple[str, float | None]]:
    written = {score: to_write(score) for score in {score for _, score in model.tokens}}
    if None in written.values():
        raise UnsupportedError("tokenizers would not read all its scores back to the last bit")
    return [(text, written[score]) for text, score in model.tokens]
