"""Tokenizers of transformers, each beside the same one on isotok's engine."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import torch
import transformers

from isotok.compat.transformers import wrap
from support.shared_data import source

BERT = "google-bert/bert-base-uncased"
GPT2 = "openai-community/gpt2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
T5 = "google-t5/t5-small"
ENCODING_FIELDS = (
    *("ids", "tokens", "type_ids", "attention_mask", "special_tokens_mask"),
    *("offsets", "word_ids", "sequence_ids", "n_sequences"),
)


def fresh_pair(name, loader=transformers.AutoTokenizer, **options):
    stock = loader.from_pretrained(source(name) if isinstance(name, str) else name, **options)
    if stock.pad_token is None:
        stock.pad_token = stock.eos_token
    return stock, wrap(stock)


# For tests that change nothing.
pair = cache(fresh_pair)


def plain(value):
    """`value` in a form that `==` compares whole, with its types."""
    if isinstance(value, transformers.BatchEncoding):
        encodings = [
            [getattr(encoding, field) for field in ENCODING_FIELDS]
            for encoding in value.encodings or ()
        ]
        return type(value), plain(value.data), value.n_sequences, encodings
    if isinstance(value, Mapping):
        return [(key, plain(item)) for key, item in value.items()]
    if isinstance(value, np.ndarray | torch.Tensor):
        return type(value), value.dtype, tuple(value.shape), plain(value.tolist())
    if isinstance(value, list | tuple):
        return type(value), [item if type(item) is int else plain(item) for item in value]
    return value


def assert_alike(tokenizers, use):
    """`use` gives the same with both tokenizers, or fails with both. Returns what it gave."""
    stock, ours = tokenizers
    try:
        wanted = use(stock)
    except (KeyboardInterrupt, AssertionError):
        raise
    except BaseException as error:  # A panic of Rust is no Exception.
        kind = type(error) if isinstance(error, Exception) else Exception
        try:
            found = use(ours)
        except kind:
            return None
        raise AssertionError(f"transformers raises {error!r}, but isotok gives {found}") from None
    assert plain(use(ours)) == plain(wanted)
    return wanted


def assert_same(tokenizers, use):
    """`use` succeeds, and gives the same with both tokenizers. Returns what it gave."""
    wanted, found = map(use, tokenizers)
    assert plain(found) == plain(wanted)
    return found


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
