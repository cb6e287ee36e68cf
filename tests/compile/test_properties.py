"""Properties of any text. hypothesis shrinks a text that breaks one to its shortest form."""

from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.random_pipelines import LETTERS
from support.shared_data import load, tokenizer_json
from tokenizers import Tokenizer

TOKENS = ["<|im_end|>", "<|endoftext|>", "<think>", "</s>", "<mask>", "[SEP]", "'s", "\r\n"]
texts = st.lists(st.sampled_from([*LETTERS, *TOKENS]) | st.characters(codec="utf-8")).map("".join)
families = pytest.mark.parametrize(
    "name",
    [
        *("openai-community/gpt2", "vocab/qwen3", "vocab/llama2"),
        *("google-t5/t5-small", "google-bert/bert-base-uncased"),
    ],
)


@cache
def reference(name):
    return Tokenizer.from_file(str(tokenizer_json(name)))


@families
@given(texts)
def test_ids_and_their_text_are_the_references(name, text):
    ids = load(name).encode(text, parse_special=True)
    assert ids == reference(name).encode(text, add_special_tokens=False).ids
    assert load(name).decode(ids) == reference(name).decode(ids, skip_special_tokens=False)


@families
@given(texts)
def test_plain_text_yields_no_special_token(name, text):
    tokenizer = load(name)
    assert {*tokenizer.encode(text)} & {*tokenizer.special_tokens.values()} <= {tokenizer.unk_id}


@families
@given(texts, st.integers(0, 20))
def test_a_safe_cut_changes_no_id(name, text, start):
    tokenizer = load(name)
    cut = tokenizer.safe_cut(text, start)
    parts = [text] if cut is None else [text[:cut], text[cut:]]
    batch = tokenizer.encode_batch(parts, continues=[False, True][: len(parts)])
    assert batch.ids.tolist() == tokenizer.encode(text)
