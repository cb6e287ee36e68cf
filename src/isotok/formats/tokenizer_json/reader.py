"""Reads tokenizer.json as tokenizers 0.23 does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from operator import itemgetter
from typing import Any, Literal

from isotok.errors import UnsupportedError, brief
from isotok.formats.tokenizer_json import read_steps
from isotok.formats.tokenizer_json.read_post_processor import post_processor
from isotok.formats.tokenizer_json.scores import as_read
from isotok.io.files import Fields, is_id
from isotok.spec import (
    AddedToken,
    Bpe,
    Config,
    Model,
    Origin,
    Side,
    Spec,
    Unigram,
    WordLevel,
    WordPiece,
)
from isotok.spec.frozen import Merges
from isotok.spec.models import with_ids


def read_tokenizer_json(root: Fields) -> Spec:
    version = root.get("version", "1.0")
    if version != "1.0":
        raise UnsupportedError(
            f"{root.path} is a tokenizer.json of version {brief(version)}; isotok reads 1.0, "
            "so use a file that tokenizers 0.23 wrote."
        )
    model = _model(root.child("model"))
    try:
        return Spec(
            model,
            _added_tokens(root, model),
            read_steps.normalizers(root),
            read_steps.pre_tokenizers(root),
            post_processor(root),
            read_steps.decoders(root),
            config=_config(root),
            origin=Origin(format="tokenizer.json", files=(str(root.path),)),
        )
    except RecursionError as error:
        raise root.error("nests its Sequence steps too deeply") from error


def _config(root: Fields) -> Config:
    """Padding and truncation are never applied unasked, but say how the model wants them."""
    config = Config()
    if "truncation" in root:
        config = replace(config, truncation_side=_direction(root.child("truncation")))
    if "padding" in root:
        padding = root.child("padding")
        named = {"pad_token": padding.need("pad_token", str)}
        config = replace(config, named_tokens=named, padding_side=_direction(padding))
    return config


def _direction(fields: Fields) -> Side:
    return (
        "left"
        if fields.choice("direction", Literal["Left", "Right"], "Right") == "Left"
        else "right"
    )


def renumbered(root: Fields, spec: Spec) -> frozenset[str]:
    """The added tokens that the reference gives another id than the file states."""
    stated = {entry["content"]: entry["id"] for entry in root.values.get("added_tokens") or ()}
    return frozenset(t.content for t in spec.added_tokens if stated[t.content] != t.id)


def _model(fields: Fields) -> Model:
    listed = isinstance(fields.values.get("vocab"), list)
    untyped = {
        "merges": "BPE",
        "max_input_chars_per_word": "WordPiece",
        "vocab": "Unigram" if listed else "WordLevel",
    }
    name = read_steps.type_name(fields, untyped)
    if name == "BPE":
        return _bpe(fields)
    if name == "Unigram":
        return _unigram(fields)
    if name == "WordPiece":
        return WordPiece(
            fields.need("vocab", dict),
            fields.need("unk_token", str),
            fields.need("continuing_subword_prefix", str),
            fields.need("max_input_chars_per_word", int),
        )
    if name == "WordLevel":
        return WordLevel(fields.need("vocab", dict), fields.need("unk_token", str))
    raise read_steps.unknown_type(fields, name)


def _bpe(fields: Fields) -> Bpe:
    dropout = fields.values.get("dropout")
    if dropout not in (None, 0):
        raise UnsupportedError(
            f"{fields.where('dropout')} is {brief(dropout)}: BPE dropout gives random ids, which "
            "isotok does not support; set it to null."
        )
    merges = fields.need("merges", list)
    return Bpe(
        fields.need("vocab", dict),
        Merges(without_header(merges)),
        unk_token=fields.optional("unk_token", str),
        fuse_unk=fields.get("fuse_unk", False),
        byte_fallback=fields.get("byte_fallback", False),
        ignore_merges=fields.get("ignore_merges", False),
        prefix=fields.get("continuing_subword_prefix", ""),
        suffix=fields.get("end_of_word_suffix", ""),
    )


def without_header(merges: list[Any]) -> list[Any]:
    """The reference drops every merge, written as one string, that starts with `#version`."""
    try:
        if "#version" not in "".join(merges):
            return merges
    except TypeError:
        # These are pairs, or entries that the compiler will refuse.
        return merges
    return [merge for merge in merges if not merge.startswith("#version")]


def _unigram(fields: Fields) -> Unigram:
    listed = fields.need("vocab", list)
    for entry in listed:
        if type(entry) is not list or tuple(map(type, entry)) not in ((str, float), (str, int)):
            raise fields.error(
                f"must hold pairs of a token and its score, not {brief(entry)}", "vocab"
            )
    scores = {score: as_read(score) for score in set(map(itemgetter(1), listed))}
    tokens = [(text, scores[score]) for text, score in listed]
    unk_id = fields.optional("unk_id", int)
    if unk_id is not None and unk_id >= len(tokens):
        raise fields.error(f"is {unk_id}, but there are only {len(tokens):,} tokens", "unk_id")
    return Unigram(tokens, unk_id, fields.get("byte_fallback", False))


def added_token(fields: Fields, token_id: int, *, special: bool = False) -> AddedToken:
    special = fields.get("special", special)
    return AddedToken(
        token_id,
        fields.need("content", str),
        special,
        fields.get("normalized", not special),
        fields.get("single_word", False),
        fields.get("lstrip", False),
        fields.get("rstrip", False),
    )


def _added_tokens(root: Fields, model: Model) -> tuple[AddedToken, ...]:
    entries = root.children("added_tokens") if "added_tokens" in root else []
    tokens = [added_token(entry, entry.need("id", int)) for entry in entries]
    numbered = assign_ids(tokens, model)
    for token in numbered:
        if not is_id(token.id):
            raise root.error(
                f"gives {brief(token.content)} the id {brief(token.id)}", "model.vocab"
            )
    return numbered


def assign_ids(tokens: Sequence[AddedToken], model: Model) -> tuple[AddedToken, ...]:
    """Numbers added tokens as the reference does, which ignores the ids that a file states.

    A token that the model has keeps that id; the others count on from the model's size.
    """
    known: Mapping[str, int]
    if isinstance(model, Unigram):
        next_id = len(model.tokens)
        wanted = {token.content for token in tokens}
        known = {text: n for n, (text, _) in enumerate(model.tokens) if text in wanted}
    else:
        known, next_id = model.vocab, len(model.vocab)
    return with_ids(tokens, known, count(next_id))
