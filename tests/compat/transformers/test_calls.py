"""Every option of a call, on every vocabulary, beside the stock tokenizer."""

import random

import pytest
from support.auto_tokenizers import BERT, SMOL, T5, assert_alike, assert_same, fresh_pair, pair
from support.shared_data import (
    EXHAUSTIVE,
    RANK_FILES,
    SENTENCEPIECE_MODELS,
    VOCABULARIES,
    load,
    ntrex_lines,
    source,
)
from transformers import AutoTokenizer, TokenizersBackend

from isotok.errors import InputError

# One of each family. The others load too slowly for every run; .ci/clients takes them all.
QUICK = [
    *(BERT, SMOL, T5, "FacebookAI/roberta-base", "openai/whisper-tiny"),
    *("sentence-transformers/all-MiniLM-L6-v2", "vocab/qwen3", "vocab/llama3_1", "vocab/llama2"),
]
# Their folders name classes whose code is not there.
WITHOUT_CLASS = ["vocab/internlm2", "vocab/chatglm3"]
ALL = [
    *VOCABULARIES,
    *WITHOUT_CLASS,
    "vocab/gemma2",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "distilbert/distilbert-base-cased-distilled-squad",
    "distilbert/distilgpt2",
]
OPTIONS = {
    "add_special_tokens": [True, False],
    "padding": [True, True, False, "longest", "max_length", "do_not_pad"],
    "truncation": [True, True, False, "longest_first", "only_first", "only_second"],
    "max_length": [8, 12, 16, 17, 32, 64],
    "stride": [0, 1, 3],
    "pad_to_multiple_of": [1, 4, 8],
    "padding_side": ["left", "right"],
    "return_tensors": ["np", "pt"],
    "return_token_type_ids": [True, False],
    "return_attention_mask": [True, False],
    "return_overflowing_tokens": [True],
    "return_special_tokens_mask": [True],
    "return_offsets_mapping": [True],
    "return_length": [True],
    "split_special_tokens": [True, False],
    "verbose": [False],
}
ODD_TEXTS = [
    "",
    " ",
    "  two  spaces ",
    "\n\n",
    "a\tb\r\n",
    "1234567",
    "e\u0301 ﬁ ①",
    "👩‍👩‍👧",
    "n't .",
]


@pytest.fixture(scope="module")
def sentences():
    languages = "eng", "hin", "zho-CN", "arb", "rus", "tha", "kor", "vie"
    return [line for language in languages for line in ntrex_lines(language)[:50]]


def load_pair(name, folder):
    if "tekken" in name:
        (folder / "tekken.json").symlink_to(source(name))
        return fresh_pair(folder, TokenizersBackend, pad_token="<pad>")
    if name in RANK_FILES:
        load(name).save(folder)
        return fresh_pair(folder, pad_token="!")
    if name in SENTENCEPIECE_MODELS:
        (folder / "tokenizer.model").symlink_to(source(name))
        return fresh_pair(folder, TokenizersBackend)
    return fresh_pair(name, TokenizersBackend if name in WITHOUT_CLASS else AutoTokenizer)


def random_call(rng, sentences, added):
    """Arguments of every shape that a tokenizer takes."""

    def text():
        parts = [rng.choice(rng.choice([sentences, sentences, ODD_TEXTS, added])) for _ in range(3)]
        return rng.choice(["", " "]).join(part[:40] for part in parts[: rng.randint(1, 3)])

    options = {name: rng.choice(values) for name, values in OPTIONS.items() if rng.random() < 0.35}
    if options.get("padding") == "max_length":
        options.setdefault("max_length", 24)
    in_words = rng.random() < 0.15
    one = (lambda: text().split(" ")) if in_words else text
    size, container = rng.choice([0, 0, 1, 2, 5]), rng.choice([list, list, list, tuple])

    def column():
        return container(one() for _ in range(size)) if size else one()

    names = rng.choice(
        [["text"]] * 4 + [["text", "text_pair"]] * 3 + [["text_target"], ["text", "text_target"]]
    )
    options |= {name: column() for name in names}
    if size and "text_pair" in options and rng.random() < 0.3:
        options["text"] = list(zip(options["text"], options.pop("text_pair"), strict=True))
    return options | {"is_split_into_words": True} if in_words else options


@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
@pytest.mark.parametrize("name", ALL if EXHAUSTIVE else QUICK)
def test_random_calls_give_the_stock_results(name, sentences, tmp_path):
    stock, ours = tokenizers = load_pair(name, tmp_path)
    assert isinstance(ours, type(stock))
    assert repr(ours) == repr(stock)
    rng, added = random.Random(name), list(stock.get_added_vocab())
    calls, results = 500 if EXHAUSTIVE else 100, 0
    for _ in range(calls):
        options = random_call(rng, sentences, added)
        stock.truncation_side = ours.truncation_side = rng.choice(["left", "right"])
        print(options, stock.truncation_side)
        inputs = assert_alike(tokenizers, lambda tok, options=options: tok(**options))
        if inputs is None:
            continue
        results += 1
        assert ours.backend_tokenizer.padding == stock.backend_tokenizer.padding
        assert ours.backend_tokenizer.truncation == stock.backend_tokenizer.truncation
        skips, cleans = rng.random() < 0.5, rng.choice([None, True, False])
        ids = inputs.encodings[0].ids

        def read_back(tok, ids=ids, skips=skips, cleans=cleans):
            tokens = tok.convert_ids_to_tokens(ids, skips)
            text = tok.decode(ids, skips, clean_up_tokenization_spaces=cleans)
            return text, tok.convert_tokens_to_string(tokens), tok.encode(text), tok.tokenize(text)

        assert_same(tokenizers, read_back)
    assert results > calls / 2


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ([],),
        (5,),
        (b"bytes",),
        (["a", None],),
        (["a", ("b", "c")],),
        (["a"], "b"),
        (["a"], ["b", "c"]),
        (["a", "b"], ["c", None]),
        ("a", ["b"]),
    ],
    ids=ascii,
)
def test_odd_texts_fare_as_with_the_stock_tokenizer(arguments):
    assert_alike(pair(BERT), lambda tok: tok(*arguments))


@pytest.mark.parametrize(
    "options",
    [
        {"padding": "most"},
        {"padding": True, "padding_side": "middle"},
        {"return_tensors": "tf"},
        {"max_length": -1},
        {"max_length": 2},
        {"max_length": 4, "stride": 9},
        {"padding": True, "pad_to_multiple_of": 0},
        {"unheard_of": 1},
    ],
    ids=str,
)
def test_odd_options_fare_as_with_the_stock_tokenizer(options):
    assert_alike(pair(BERT), lambda tok: tok(["one two three four five", "six"], **options))


def test_a_max_length_that_cannot_be_kept_is_refused_where_transformers_ignores_it():
    stock, ours = pair(BERT)
    assert len(stock.encode("one two three", max_length=1)) == 5
    with pytest.raises(InputError, match="less than the 2 tokens that the template adds"):
        ours.encode("one two three", max_length=1)


@pytest.mark.parametrize(
    ("texts", "are_words"),
    [
        (["one two three", "four"], False),
        ([["one two", "three"], ("four", "")], False),
        (["one two", "three"], True),
        ([[], ["one two", "three"], ("four", "five")], True),
    ],
)
def test_a_call_keeps_its_options_when_another_thread_gets_in_between(
    texts, are_words, monkeypatch
):
    stock, ours = fresh_pair(BERT)
    set_options = ours.set_truncation_and_padding

    def overtaken(*options):
        set_options(*options)
        ours.backend_tokenizer.no_truncation()
        ours.backend_tokenizer.enable_padding(length=99)

    monkeypatch.setattr(ours, "set_truncation_and_padding", overtaken)
    options = {
        "truncation": True,
        "max_length": 4,
        "padding": True,
        "is_split_into_words": are_words,
    }
    assert_same((stock, ours), lambda tok: tok(texts, **options).data)


@pytest.mark.parametrize("tensors", [None, "np", "pt"])
def test_a_text_too_long_for_the_model_is_warned_of(tensors):
    for tok in fresh_pair(BERT, model_max_length=4):
        tok("one two", return_tensors=tensors)
        assert not tok.deprecation_warnings
        tok("one two three", return_tensors=tensors)
        assert list(tok.deprecation_warnings) == [
            "sequence-length-is-longer-than-the-specified-maximum"
        ]
