"""GGUF files, written by the `gguf` package, and llama.cpp to compare with."""

import json
import random
from pathlib import Path

import pytest
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from isotok.errors import MissingExtraError
from isotok.spec.byte_alphabet import ALPHABET, BYTE_TOKENS, spell
from isotok.verify.llama_cpp import LlamaCpp, find_library

from .shared_data import data_path, source, tokenizer_json

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)


def shared(name):
    return data_path(f"gguf/ggml-vocab-{name}.gguf")


def need_llama_cpp():
    try:
        find_library()
    except MissingExtraError:
        pytest.skip("needs llama.cpp; put its llama-tokenize on PATH")


def llama_cpp(path, pre_tokenizer=None):
    need_llama_cpp()
    return LlamaCpp(path, pre_tokenizer)


def write_gguf(path, *, architecture="llama", other=None, weights=None, **tokenizer):
    """Each keyword is a key under `tokenizer.ggml`; `other` has whole keys."""
    gguf = pytest.importorskip("gguf")
    writer = gguf.GGUFWriter(path, architecture)
    adders = {
        str: writer.add_string,
        bool: writer.add_bool,
        int: writer.add_uint32,
        list: writer.add_array,
        bytes: writer.add_array,
    }
    entries = {f"tokenizer.ggml.{key}": value for key, value in tokenizer.items()} | (other or {})
    for key, value in entries.items():
        if value is not None:
            adders[type(value)](key, value)
    if weights is not None:
        writer.add_tensor("token_embd.weight", weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def small_bpe(typed=(), merges=("a b", "ab c"), alphabet=ALPHABET, **changes):
    """The keywords of a byte-level BPE. `typed` has more tokens, each with its type."""
    types = dict.fromkeys([*alphabet, *(merge.replace(" ", "") for merge in merges)], NORMAL)
    types |= dict(typed)
    return {
        "model": "gpt2",
        "pre": "gpt-2",
        "tokens": list(types),
        "token_type": list(types.values()),
        "merges": list(merges),
    } | changes


def small_sentencepiece(typed=(), **changes):
    types = {"<unk>": UNKNOWN, "<s>": CONTROL, "</s>": CONTROL}
    types |= dict.fromkeys(sorted(BYTE_TOKENS), BYTE)
    types |= dict.fromkeys(["▁a", "ab", "▁ab", "▁▁", *"▁abc<>"], NORMAL) | dict(typed)
    return {
        "model": "llama",
        "tokens": list(types),
        "token_type": list(types.values()),
        "scores": [-1.0 - n % 3 for n in range(len(types))],
    } | changes


def telltale_bpe():
    """Any two neighbouring characters can merge, so that the ids show where a text was divided."""
    lasts, firsts = range(0xC0), [*range(0x80), *range(0xC2, 0xF5)]
    merges = [f"{ALPHABET[last]} {ALPHABET[first]}" for last in lasts for first in firsts]
    random.Random(0).shuffle(merges)
    # No merge gives the first two, and the rest are for the names that do not spell bytes.
    whole = dict.fromkeys([spell(b" the"), "123", "▁", "\n", "▁a", "\n\n"], NORMAL)
    return small_bpe(whole | dict.fromkeys(sorted(BYTE_TOKENS), BYTE), [*merges, "▁ a", "\n \n"])


def converted(name, pre=None):
    """The keywords for a real vocabulary, as llama.cpp's converter lays one out."""
    if name.endswith((".model", ".v1", ".v3")):
        return from_sentencepiece(ModelProto.FromString(Path(source(name)).read_bytes()))
    document = json.loads(tokenizer_json(name).read_bytes())
    model = document["model"]
    texts = {n: text for text, n in model["vocab"].items()}
    types = dict.fromkeys(texts, NORMAL) | {n: BYTE for n in texts if texts[n] in BYTE_TOKENS}
    is_word_piece = "merges" not in model
    if is_word_piece:
        texts = {n: t[2:] if t.startswith("##") else f"▁{t}" for n, t in texts.items()}
    for token in document["added_tokens"]:
        n, special = token["id"], token["special"]
        # Gemma 4's merges need these tokens as they are.
        is_kept = special or pre == "gemma4"
        texts[n] = token["content"] if is_kept else token["content"].replace("▁", " ")
        types[n] = CONTROL if special else USER_DEFINED
    ids = range(max(texts) + 9)
    fields = {
        "tokens": [texts.get(n, f"[PAD{n}]") for n in ids],
        "token_type": [types.get(n, UNUSED) for n in ids],
    }
    if is_word_piece:
        return fields | {"model": "bert", "architecture": "bert"}
    if pre is None:
        return fields | {"model": "llama", "scores": [-float(n) for n in ids]}
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
    return fields | {"model": "gpt2", "pre": pre, "merges": merges}


def from_sentencepiece(proto):
    normalizer = proto.normalizer_spec
    return {
        "model": "t5" if proto.trainer_spec.model_type == 1 else "llama",
        "tokens": [piece.piece for piece in proto.pieces],
        "scores": [piece.score for piece in proto.pieces],
        "token_type": [piece.type for piece in proto.pieces],
        "unknown_token_id": proto.trainer_spec.unk_id,
        "add_space_prefix": normalizer.add_dummy_prefix,
        "remove_extra_whitespaces": normalizer.remove_extra_whitespaces,
        "precompiled_charsmap": normalizer.precompiled_charsmap or None,
    }
