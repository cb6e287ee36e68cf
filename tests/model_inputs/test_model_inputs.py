import itertools
import os
import random
import subprocess
import sys
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.shared_data import load, source

import isotok

BERT = "google-bert/bert-base-uncased"
ROBERTA = "FacebookAI/roberta-base"
WORDS = ["the", "Tokenizers", "naïve", "नमस्ते", "中文", "🙂", "don't", "12345", " ", "\n", "a"]


@cache
def reference(name):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(source(name))


def sentences(rng, count):
    return [" ".join(rng.choices(WORDS, k=rng.randrange(1, 9))) for _ in range(count)]


def outcome(tokenizer, *args, **options):
    try:
        with warnings.catch_warnings(action="ignore"):
            fields = tokenizer(*args, **options)
    except Exception as error:
        assert isinstance(error, isotok.InputError) or not isinstance(tokenizer, isotok.Tokenizer)
        return "refused"
    return {
        name: (value.dtype, [row.tolist() for row in value]) if hasattr(value, "dtype") else value
        for name, value in fields.items()
    }


@pytest.mark.parametrize("name", [BERT, ROBERTA])
@pytest.mark.parametrize("side", ["right", "left"])
def test_every_strategy_equals_transformers(name, side, monkeypatch):
    ours, theirs = load(name), reference(name)
    monkeypatch.setattr(theirs, "truncation_side", side)
    rng = random.Random(1)
    accepted = 0
    for padding, truncation, max_length in itertools.product(
        [False, True, "longest", "max_length", "do_not_pad"],
        [None, False, True, "longest_first", "only_first", "only_second", "do_not_truncate"],
        [None, 4, 9, 16, 40],
    ):
        options = {
            "padding": padding,
            "truncation": truncation,
            "max_length": max_length,
            "return_tensors": rng.choice([None, "np"]),
            "padding_side": side,
            "pad_to_multiple_of": rng.choice([None, None, 8]),
            "add_special_tokens": rng.random() < 0.8,
            "return_special_tokens_mask": rng.random() < 0.5,
            "return_token_type_ids": rng.choice([None, None, True, False]),
            "return_attention_mask": rng.choice([None, None, True, False]),
        }
        first, second = sentences(rng, 3), sentences(rng, 3)
        rows = list(zip(first, second, strict=True))
        for args in ([first[0]], [first[0], second[0]], [[*first, ""]], [first, second], [rows]):
            expected = outcome(theirs, *args, **options)
            assert outcome(ours, *args, truncation_side=side, **options) == expected, (
                args,
                options,
            )
            accepted += expected != "refused"
    assert accepted > 500


def test_longest_first_shares_the_room_as_transformers_does():
    rows = list(itertools.product(["a " * n for n in range(9)], repeat=2))
    for max_length in range(3, 20):
        options = {"truncation": True, "max_length": max_length}
        assert outcome(load(BERT), rows, **options) == outcome(reference(BERT), rows, **options)


@pytest.mark.parametrize(
    "name",
    [
        "google-t5/t5-small",
        "sentence-transformers/all-MiniLM-L6-v2",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
    ],
)
def test_the_config_decides_fields_side_and_length(name):
    texts = ["A short one", "word " * 600 + "end"]
    for args in ([texts], [texts, texts[::-1]]):
        options = {"padding": True, "truncation": True}
        assert dict(load(name)(*args, **options)) == dict(reference(name)(*args, **options))


def test_the_config_can_put_padding_and_truncation_on_the_left():
    description = load(BERT).spec
    sides = {"padding_side": "left", "truncation_side": "left"}
    tok = isotok.Tokenizer(replace(description, config=replace(description.config, **sides)))
    inputs = tok(["a", "a b c"], padding=True, truncation=True, max_length=4)
    assert inputs.input_ids == [[0, 101, 1037, 102], [101, 1038, 1039, 102]]


def test_an_empty_second_text():
    for args in (["a", ""], [["a", ""], ["", ""]]):
        assert load(BERT)(*args) == dict(reference(BERT)(*args))


def test_special_tokens_in_the_text_need_asking_for():
    tok, text = load(BERT), "Paris is the [MASK] of France."
    assert tok.token_to_id("[MASK]") not in tok(text).input_ids
    assert tok(text, parse_special=True) == dict(reference(BERT)(text))


def test_torch_tensors():
    torch = pytest.importorskip("torch", reason='needs torch: pip install ".[torch]"')
    options = {"padding": True, "return_tensors": "pt"}
    texts = ["one", "two and three"]
    ours, theirs = load(BERT)(texts, texts, **options), reference(BERT)(texts, texts, **options)
    assert list(ours) == list(theirs)
    for name, tensor in ours.to("cpu").items():
        assert tensor.dtype == theirs[name].dtype
        assert torch.equal(tensor, theirs[name])


def test_other_containers_and_no_texts():
    tok = load(BERT)
    assert tok(np.array(["a b", "c"])) == tok(text for text in ("a b", "c")) == tok(["a b", "c"])
    assert tok([]).input_ids == []
    assert tok([], padding=True, return_tensors="np").input_ids.shape == (0, 0)


def test_padding_without_a_pad_token_names_the_way_out():
    tok = load("openai-community/gpt2")
    with pytest.raises(isotok.InputError, match=r"pad_token='<\|endoftext\|>'"):
        tok(["a", "b c"], padding=True)
    assert tok(["a", "b c"], padding=True, pad_token="<|endoftext|>").input_ids[0] == [64, 50256]


@pytest.mark.parametrize(
    ("args", "options", "message"),
    [
        ([["a"], ["b", "c"]], {}, "1 texts but 2 pairs"),
        (["a", ["b"]], {}, "both be one str"),
        ([None], {}, "texts must be a str or a list"),
        ([["a", None]], {}, "text 1 must be a str"),
        (["a"], {"padding": "yes"}, "padding cannot be 'yes'"),
        (["a"], {"return_tensors": "tf"}, "return_tensors cannot be 'tf'"),
        (["a"], {"max_length": 0}, "max_length must be 1 or more"),
        (["a"], {"max_length": 1}, "2 tokens that the template adds"),
        (["a"], {"padding": True, "pad_token": "<nope>"}, "not in the vocabulary"),
        ([["a", "b c"]], {"return_tensors": "pt"}, "pass padding=True"),
    ],
)
def test_bad_arguments(args, options, message):
    with pytest.raises(isotok.IsotokError, match=message):
        load(BERT)(*args, **options)


MAP_IN_TWO_PROCESSES = f"""
import datasets, isotok

tok = isotok.load({BERT!r})
texts = [f"Sentence number {{n}}, " * (n % 7) for n in range(200)]
data = datasets.Dataset.from_dict({{"text": texts}})

def encode(rows):
    return tok(rows["text"], truncation=True, max_length=16)

fresh = datasets.fingerprint.Hasher.hash(encode)
expected = encode({{"text": texts}})
tok.decode(expected.input_ids[1])
assert datasets.fingerprint.Hasher.hash(encode) == fresh
mapped = data.map(encode, batched=True, batch_size=32, num_proc=2, remove_columns=["text"])
assert mapped.to_dict() == expected
print(mapped._fingerprint)
"""


def test_datasets_map_in_two_processes_with_a_stable_fingerprint():
    def fingerprint(seed):
        environment = os.environ | {"PYTHONHASHSEED": seed, "USE_TORCH": "0"}
        command = [sys.executable, "-c", MAP_IN_TWO_PROCESSES]
        run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
        assert run.returncode == 0, run.stderr
        return run.stdout

    assert fingerprint("1") == fingerprint("2") != ""
