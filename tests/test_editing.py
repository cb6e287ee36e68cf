"""Added tokens and changed settings, against tokenizers and transformers."""

import json
import pickle
import random

import pytest
import tokenizers
from support.shared_data import load, source
from support.tokenizer_files import (
    added,
    byte_vocab,
    document,
    rank_lines,
    sentencepiece_model,
    tekken_document,
    write_json,
)
from transformers import AutoTokenizer

import isotok
from isotok import sarf
from isotok.sarf.steps import add_morphemes
from isotok.spec import AddedToken

GPT2, BERT, ROBERTA = (
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "FacebookAI/roberta-base",
)
FLAGS = ("special", "normalized", "single_word", "lstrip", "rstrip")
TEXTS = ["<new>", "a<new>b <new> the<|end|> [PAD]x", "NewWord newword Theory </s> नमस्ते", " <mask>."]


def ids_of(tok, texts=TEXTS):
    return [tok.encode(text, parse_special=True) for text in texts]


@pytest.fixture
def tiny(tmp_path):
    return isotok.load(write_json(tmp_path / "tiny/tokenizer.json", document()))


@pytest.mark.parametrize("name", [GPT2, BERT, ROBERTA, "google-t5/t5-small"])
def test_transformers_gives_the_same_and_loads_the_result(name, tmp_path):
    plain, special = ["<new>", "the", "NewWord", "<new>", "", "नमस्ते", "</s>"], ["<|end|>", "<mask>"]
    auto = AutoTokenizer.from_pretrained(name)
    auto.add_tokens(plain)
    auto.add_special_tokens({"extra_special_tokens": special, "pad_token": "<|pad|>"}, False)
    tok = load(name).with_tokens(plain).with_tokens(special, special=True)
    tok = tok.with_config(pad_token="<|pad|>", padding_side="left", model_max_length=77)
    tok.save(tmp_path)
    saved = AutoTokenizer.from_pretrained(tmp_path)
    for theirs in (auto, saved):
        assert tok.vocab_size == len(theirs)
        assert theirs.pad_token_id == tok.token_to_id("<|pad|>") == len(theirs) - 1
        assert ids_of(tok) == theirs(TEXTS, add_special_tokens=False)["input_ids"]
    assert set(saved.all_special_ids) == set(auto.all_special_ids)
    assert (saved.padding_side, saved.model_max_length) == ("left", 77)
    for ids in ids_of(tok):
        assert tok.decode(ids, skip_special_tokens=True) == saved.backend_tokenizer.decode(ids)


@pytest.mark.parametrize("gap", [0, 100])
def test_random_additions_equal_tokenizers(gap, tmp_path):
    model = {**document()["model"], "vocab": byte_vocab("ab", "abc") | {"zz": 258 + gap}}
    parts = document(normalizer={"type": "Lowercase"}, added_tokens=[added("<s>")], model=model)
    path, rng = write_json(tmp_path / "tokenizer.json", parts), random.Random(gap)
    contents = ["ab", "abc", "<s>", "<X>", "Cab", "b ", "ca", ""]
    base = isotok.load(path)
    for _ in range(40):
        tok, theirs = base, tokenizers.Tokenizer.from_file(str(path))
        for _ in range(3):
            drawn = [
                (rng.choice(contents), {flag: rng.random() < 0.3 for flag in FLAGS})
                for _ in range(rng.randrange(4))
            ]
            tok = tok.with_tokens([AddedToken(0, text, **flags) for text, flags in drawn])
            theirs.add_tokens([tokenizers.AddedToken(text, **flags) for text, flags in drawn])
        for _ in range(20):
            text = "".join(rng.choices([*contents, " ", "<x>", "AB", "zz"], k=6))
            assert tok.encode(text, parse_special=True) == theirs.encode(text).ids


def test_no_new_token_takes_an_id_after_a_gap(tmp_path):
    model = {**document()["model"], "vocab": byte_vocab("ab", "abc") | {"zz": 260}}
    tok = isotok.load(write_json(tmp_path / "tokenizer.json", document(model=model)))
    assert tok.with_tokens(["<a>", "<b>"]).encode("<a><b>") == [259, 261]


@pytest.mark.parametrize(("name", "first"), [("p50k_base", 50281), ("cl100k_base", 100277)])
def test_an_encoding_counts_on_from_its_highest_id(name, first):
    assert load(name).with_tokens(["<a>", "<b>"]).encode("<a><b>") == [first, first + 1]


def test_a_metaspace_normaliser_does_not_hide_a_token():
    auto = AutoTokenizer.from_pretrained(source("vocab/llama2"))
    auto.add_tokens(["<new>"])
    for name in ("vocab/llama2", "vocab/mistral/tokenizer.model.v1"):
        tok = load(name).with_tokens("<new>")
        assert tok.encode("a<new>") == auto.encode("a<new>", add_special_tokens=False)


def test_nor_one_that_a_sentencepiece_folder_lists(tmp_path):
    (tmp_path / "tokenizer.model").write_bytes(sentencepiece_model())
    size = isotok.load(tmp_path).vocab_size
    write_json(tmp_path / "tokenizer_config.json", {"tokenizer_class": "LlamaTokenizer"})
    write_json(tmp_path / "added_tokens.json", {"<new>": size})
    assert isotok.load(tmp_path).encode("a<new>")[-1] == size


def of_format(name, tiny, folder):
    path = folder / "file"
    match name:
        case "ranks":
            path.write_bytes(rank_lines(b"ab"))
            return isotok.load(path, pattern=r"\S+|\s+")
        case "tekken":
            return isotok.load(write_json(path, tekken_document(b"ab")))
        case "sarf":
            return isotok.Tokenizer(add_morphemes(tiny.spec, sarf.make_map(["ew", "end", "d>"])))
        case "bpe" | "unigram":
            path.write_bytes(sentencepiece_model(model_type=name, byte_fallback=True))
            return isotok.load(path)
    return tiny


@pytest.mark.parametrize("name", ["json", "ranks", "tekken", "sarf", "bpe", "unigram"])
def test_every_format_survives_saving_and_pickling(name, tiny, tmp_path):
    base = of_format(name, tiny, tmp_path)
    tok = base.with_tokens(["<new>", "Köln"]).with_tokens(["<|end|>"], special=True)
    tok = tok.with_config(
        pad_token="[PAD]",
        eos_token="<|end|>",
        bos_token=None,
        truncation_side="left",
        model_input_names=["input_ids"],
        chat_template={"default": "{{ messages[0].content + eos_token }}", "other": "x"},
    )
    new, city, end, pad = range(base.vocab_size, base.vocab_size + 4)
    tok.save(tmp_path / "saved")
    for twin in (tok, pickle.loads(pickle.dumps(tok)), isotok.load(tmp_path / "saved")):
        assert twin.spec.config == tok.spec.config
        assert ids_of(twin) == ids_of(tok)
        assert twin.encode("<new>Köln<|end|>[PAD]", parse_special=True) == [new, city, end, pad]
        assert {end, pad}.isdisjoint(twin.encode("<|end|>[PAD]"))
        assert twin.encode("ab abc") == base.encode("ab abc")
        assert twin.decode([new, city, end, pad], skip_special_tokens=True) == "<new>Köln"
        assert twin.encode_chat([{"role": "user", "content": "<new>"}]) == [new, end]


def test_a_name_does_not_change_where_a_token_is_found():
    tok = load(ROBERTA).with_config(pad_token="<mask>")
    assert ids_of(tok) == ids_of(load(ROBERTA))
    assert tok(["a b", "a"], padding=True)["input_ids"][1][-1] == 50264


@pytest.mark.parametrize("text", ["!", "hello"])
def test_text_is_kept_when_an_ordinary_token_pads(text):
    tok = load(GPT2).with_config(pad_token=text)
    assert tok.vocab_size == 50257
    assert tok.decode(tok.encode("hello there!")) == "hello there!"


def test_names_that_were_taken_away_stay_away(tmp_path):
    load(GPT2).with_config(bos_token=None, eos_token=None, unk_token=None).save(tmp_path)
    assert isotok.load(tmp_path).spec.config.named_tokens == {}
    assert AutoTokenizer.from_pretrained(tmp_path).eos_token is None


def test_a_model_keeps_its_own_names(tiny, tmp_path):
    config = {"extra_special_tokens": {"image_token": "<a>"}}
    (tmp_path / "tiny/tokenizer_config.json").write_text(json.dumps(config))
    isotok.load(tmp_path / "tiny").with_config(image_token="<b>").save(tmp_path / "saved")
    assert AutoTokenizer.from_pretrained(tmp_path / "saved").image_token == "<b>"


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        (None, "tokens must be a list of strings"),
        ({"a", "b"}, "decides their ids"),
        ([b"a"], "Each of tokens must be a str"),
        (["\ud800"], "lone surrogate"),
        (["é"], "spells other bytes"),
        (["x" * 10_000], "limit"),
    ],
)
def test_bad_tokens(tiny, tokens, message):
    with pytest.raises(isotok.IsotokError, match=message):
        tiny.with_tokens(tokens)


def test_a_token_with_a_character_of_the_morpheme_map(tiny):
    tok = isotok.Tokenizer(add_morphemes(tiny.spec, {"un": "\ue000"}))
    with pytest.raises(isotok.UnsupportedError, match="rename the token"):
        tok.with_tokens(["\ue000x"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"padding_token": "x"}, "'padding_token' is no setting.*pad_token"),
        ({"pad_token": ""}, "pad_token is empty"),
        ({"pad_token": 0}, "pad_token must be a str"),
        ({"padding_side": "up"}, '"left" or "right"'),
        ({"model_max_length": 0}, "1 or more"),
        ({"model_input_names": "input_ids"}, "a list of strings"),
        ({"model_input_names": []}, 'lacks "input_ids"'),
        ({"chat_template": ["x"]}, "chat_template must be a str"),
    ],
)
def test_bad_settings(tiny, settings, message):
    with pytest.raises(isotok.IsotokError, match=message):
        tiny.with_config(**settings)
