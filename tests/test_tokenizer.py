"""The Tokenizer's interface, and its answers to bad input."""

import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from support import shared_data

import isotok
from isotok.verify.samples import generated

TEXTS = ["Hello world", "", "नमस्ते दुनिया", "café\r\n", "😀 中文", ""]


@pytest.fixture(scope="module")
def tok():
    return shared_data.load("openai-community/gpt2")


def test_a_batch_is_a_sequence_of_rows(tok):
    expected = [tok.encode(text) for text in TEXTS]
    batch = tok.encode_batch(iter(TEXTS))
    assert batch.ids.dtype == np.uint32
    assert batch.ids.tolist() == [token_id for row in expected for token_id in row]
    assert np.diff(batch.starts).tolist() == tok.count_batch(TEXTS).tolist()
    assert [tok.count(text) for text in TEXTS] == [len(row) for row in expected]
    assert (len(batch), batch.tolist()) == (len(TEXTS), expected)
    assert batch[-2].tolist() == expected[-2]
    assert tok.decode_batch(batch) == TEXTS
    with pytest.raises(IndexError):
        batch[len(TEXTS)]


@pytest.mark.parametrize("texts", [[], [""], ["", ""]])
def test_empty_batches(tok, texts):
    assert tok.encode_batch(texts).tolist() == [[] for _ in texts]
    assert tok.count_batch(texts).tolist() == [0 for _ in texts]


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_the_template_goes_around_each_text_once(threads):
    bert = shared_data.load("google-bert/bert-base-uncased")
    texts = ["", "hi there. " * 40_000, "one", "two " * 100_000, ""]
    rows = bert.encode_batch(texts, threads=threads, add_special_tokens=True).tolist()
    assert rows == [[101, *bert.encode(text), 102] for text in texts]
    counts = bert.count_batch(texts, threads=threads, add_special_tokens=True)
    assert counts.tolist() == [len(row) for row in rows]


def test_ids_stay_the_same_while_the_cache_grows(tok):
    fresh = isotok.Tokenizer(tok.spec)
    text = " ".join(random.Random(0).choices(generated(0, 300, tok.spec), k=300))
    expected = tok.encode_with_offsets(text)[0]
    assert all(fresh.encode(text) == expected for _ in range(10_000_000 // len(text)))


def test_special_tokens_are_text_unless_asked_for(tok):
    assert tok.special_tokens == {"<|endoftext|>": 50256}
    assert tok.encode("a<|endoftext|>") == [64, 27, 91, 437, 1659, 5239, 91, 29]
    assert tok.encode("a<|endoftext|>", parse_special=True) == [64, 50256]
    guarded = tok.encode_guarded("<|endoftext|>a<|endoftext|>", [(13, 15)])
    assert guarded == [50256, *tok.encode("a<|endoftext|>")]


def test_vocabulary_lookups(tok):
    assert tok.vocab_size == 50257
    assert (tok.token_to_id("Ġworld"), tok.id_to_token(995)) == (995, "Ġworld")
    assert tok.id_to_token(np.uint32(50256)) == "<|endoftext|>"
    assert tok.token_to_id("no such token") is None


@pytest.mark.parametrize("name", ["openai-community/gpt2", "google-t5/t5-small/spiece.model"])
def test_pickling(name):
    tok = shared_data.load(name)
    copy = pickle.loads(pickle.dumps(tok))
    assert copy.encode_batch(TEXTS).tolist() == tok.encode_batch(TEXTS).tolist()
    assert copy.decode([100, 200]) == tok.decode([100, 200])


@pytest.mark.parametrize(
    "name", ["vocab/qwen3", "vocab/llama2", "vocab/gemma3", "FacebookAI/xlm-roberta-base"]
)
def test_a_text_divided_at_safe_cuts_keeps_its_ids(name):
    tok = shared_data.load(name)
    for language in ("eng", "zho-CN", "tha", "hin"):
        text = "\n".join(shared_data.ntrex_lines(language)[:200])
        rng, cuts = random.Random(0), [0]
        while (cut := tok.safe_cut(text, cuts[-1] + rng.randint(1, 300))) is not None:
            cuts.append(cut)
        assert len(cuts) > 10
        parts = [text[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]
        for template in (False, True):
            continues = [start > 0 for start in cuts]
            batch = tok.encode_batch(parts, continues=continues, add_special_tokens=template)
            assert batch.ids.tolist() == tok.encode(text, add_special_tokens=template)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda tok: tok.encode("ab\ud800"), ValueError, "lone surrogate, U.D800, at index 2"),
        (
            lambda tok: tok.encode_batch(["a", "😀\udc80"]),
            ValueError,
            "text 1 has a lone surrogate",
        ),
        (lambda tok: tok.count("a " * 200_000 + "\udfff"), ValueError, "at index 400000"),
        (lambda tok: tok.split("\ud800"), ValueError, "lone surrogate"),
        (lambda tok: tok.encode_with_offsets("\ud800"), ValueError, "lone surrogate"),
        (lambda tok: tok.encode(b"bytes"), TypeError, "must be a str, not bytes"),
        (lambda tok: tok.encode(None), TypeError, "must be a str, not NoneType"),
        (lambda tok: tok.encode_batch("one text"), TypeError, "a list of str, not str"),
        (lambda tok: tok.encode_batch(["a", 1]), TypeError, "text 1 must be a str, not int"),
        (lambda tok: tok.encode_batch(["a"], threads=0), ValueError, "threads"),
        (lambda tok: tok.decode([50257]), ValueError, "id 50257 is not a token"),
        (lambda tok: tok.decode([-1]), ValueError, "id -1 is not a token"),
        (lambda tok: tok.decode(np.array([2**40])), ValueError, "id 1099511627776 is not"),
        (lambda tok: tok.decode([1.5]), TypeError, "integers, not float"),
        (lambda tok: tok.id_to_token(50257), ValueError, "id 50257 is not a token"),
    ],
)
def test_bad_input(tok, call, kind, message):
    with pytest.raises(kind, match=message) as caught:
        call(tok)
    assert isinstance(caught.value, isotok.IsotokError)
    assert tok.encode("Hello world") == [15496, 995]


def test_encoding_leaves_no_utf8_copy_on_the_text(tok):
    text = "नमस्ते " * 1000
    size = sys.getsizeof(text)
    tok.encode(text), tok.encode_batch([text])
    assert sys.getsizeof(text) == size


def test_loading_and_encoding_import_nothing_heavy():
    path = shared_data.tokenizer_json("openai-community/gpt2")
    program = (
        "import sys, isotok; tok = isotok.load(sys.argv[1]); tok.decode(tok.encode('a'));"
        "print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", program, path], text=True)
    heavy = {"numpy", "tokenizers", "transformers", "tiktoken", "sentencepiece", "huggingface_hub"}
    assert not heavy & set(output.split())


@pytest.mark.parametrize(("yes", "no"), [(1, 0), (np.True_, np.False_), (2, None)])
def test_options_count_by_their_truth(tok, yes, no):
    text = "a<|endoftext|>"
    for given, meant in [(yes, True), (no, False)]:
        expected = tok.encode(text, parse_special=meant)
        assert tok.encode(text, parse_special=given, add_special_tokens=given) == expected
        assert tok.encode_with_offsets(text, parse_special=given)[0] == expected
        assert tok.count_batch([text], parse_special=given).tolist() == [len(expected)]


def test_a_switch_is_never_a_str(tok):
    for encode in (tok.encode, tok.count, tok.encode_batch, tok.encode_with_offsets, tok.split):
        with pytest.raises(isotok.InputTypeError, match="True or False, not a str"):
            encode(["a"] if encode == tok.encode_batch else "a", parse_special="false")


def test_continues_has_an_entry_for_each_text(tok):
    rows = tok.encode_batch(["a", " b"], continues=np.array([0, 1])).tolist()
    assert rows == [tok.encode("a"), tok.encode(" b")]
    with pytest.raises(isotok.InputError, match="continues has 1 entries for 2 texts"):
        tok.encode_batch(["a", " b"], continues=[True])


def test_huge_numbers_mean_as_many_as_there_are(tok):
    assert tok.encode_batch(["a"], threads=10**30).tolist() == [tok.encode("a")]
    assert tok.safe_cut("a b", 10**30) is None
