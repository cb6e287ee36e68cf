"""No token is called unreachable that the reference library gives for some text."""

import random
from itertools import product

import pytest
import sentencepiece
import tiktoken
import tokenizers
from support.shared_data import EXHAUSTIVE, load, ntrex_documents, source, tokenizer_json
from support.tokenizer_files import BYTE_LEVEL, byte_vocab, document, write_json

import isotok
from isotok.inspect.reach import unreachable
from isotok.inspect.tokens import token_texts

AROUND = ["", " ", "x", "Z", "7", "\n", "?", "é", "字", "x ", "\u200b", "क"]


def reference(name):
    if "/" not in name:
        return tiktoken.get_encoding(source(name)).encode_ordinary_batch
    if name.endswith((".model", ".v1")):
        return sentencepiece.SentencePieceProcessor(source(name)).encode
    real = tokenizers.Tokenizer.from_file(str(tokenizer_json(name)))
    return lambda texts: [
        row.ids for row in real.encode_batch_fast(texts, add_special_tokens=False)
    ]


@pytest.mark.parametrize(
    "name",
    [
        "openai-community/gpt2",
        "vocab/qwen3",
        "vocab/llama3_1",
        "vocab/llama2",
        "cl100k_base",
        "vocab/mistral/tokenizer.model.v1",
        "google-t5/t5-small",
        "google-t5/t5-small/spiece.model",
        "google-bert/bert-base-uncased",
        *(
            [
                "o200k_base",
                "vocab/gemma3",
                "vocab/deepseek_v3",
                "vocab/gptoss",
                "FacebookAI/xlm-roberta-base",
                "google-bert/bert-base-multilingual-cased",
                "HuggingFaceTB/SmolLM2-135M-Instruct",
            ]
            * EXHAUSTIVE
        ),
    ],
)
def test_the_reference_gives_none_of_them(name):
    tokenizer = load(name)
    found, texts = unreachable(tokenizer.spec), token_texts(tokenizer)
    rng = random.Random(0)
    tries = [
        left + form + right
        for n in found
        for form in {texts[n].decode(errors="ignore"), tokenizer.id_to_token(n)}
        for left, right in [
            ("", ""),
            *rng.sample([*product(AROUND, repeat=2)], 30 if EXHAUSTIVE else 5),
        ]
    ]
    given = {n for row in reference(name)([*tries, *ntrex_documents(every=200)]) for n in row}
    assert not {n: found[n] for n in given & found.keys()}


def test_gpt2_wastes_the_bytes_that_utf8_lacks():
    tokenizer = load("openai-community/gpt2")
    found = unreachable(tokenizer.spec)
    wasted = {tokenizer.token_bytes(n)[0] for n, why in found.items() if why == "bytes"}
    assert wasted == {0xC0, 0xC1, *range(0xF5, 0x100)}


def both(tmp_path, content):
    path = write_json(tmp_path / "t.json", content)
    tokenizer = isotok.load(path)
    found = {tokenizer.id_to_token(n): why for n, why in unreachable(tokenizer.spec).items()}
    return {t: why for t, why in found.items() if why != "bytes"}, tokenizers.Tokenizer.from_file(
        str(path)
    )


@pytest.mark.parametrize("ignore_merges", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_random_merges_against_every_short_text(tmp_path, seed, ignore_merges):
    rng, tokens, merges = random.Random(seed), ["a", "b", "1", "Ġ"], []
    while len(merges) < 14:
        pair = rng.choices(tokens, k=2)
        if len(joined := "".join(pair)) <= 4 and joined not in tokens:
            tokens.append(joined)
            merges.append(pair)
    rng.shuffle(merges)
    model = {
        "type": "BPE",
        "vocab": byte_vocab(*tokens[4:]),
        "merges": merges,
        "ignore_merges": ignore_merges,
    }
    found, real = both(
        tmp_path, document(model=model, pre_tokenizer=BYTE_LEVEL | {"use_regex": True})
    )
    texts = ["".join(text) for size in range(7) for text in product("ab1 ", repeat=size)]
    given = {token for row in real.encode_batch(texts) for token in row.tokens}
    assert set(found) == set(tokens) - given


def test_word_pieces_that_need_a_word_before_them(tmp_path):
    vocab = {token: n for n, token in enumerate(["[UNK]", "a", "##b", "!", "##!", "a!"])}
    model = {
        "type": "WordPiece",
        "vocab": vocab,
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    found, _ = both(tmp_path, {"model": model, "pre_tokenizer": {"type": "BertPreTokenizer"}})
    assert found == {"##!": "pattern", "a!": "pattern"}


def test_a_unigram_token_that_its_parts_beat(tmp_path):
    vocab = [["<unk>", 0], ["a", -1], ["b", -1], ["ab", -3], ["ba", -1.5]]
    found, real = both(tmp_path, {"model": {"type": "Unigram", "vocab": vocab, "unk_id": 0}})
    assert found == {"ab": "scores"}
    assert real.encode("ab").tokens == ["a", "b"]
