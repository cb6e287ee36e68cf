"""Small corpora, and the checks that every trained tokenizer must pass."""

import random
from importlib.resources import files

import tokenizers

import isotok

SAMPLE = files("isotok.parallel") / "sample"
_AWKWARD = [
    *"ab AZ09.,'!\t\n\r\0\x7f\xa0\u200c\u200d\u0301\ufeff\u2581\ue000\ue001\U0010fffd\U00040000",
    *"الكتابةَُّـकिताबक़\u095b中文ไทย😀\ufe0fﬁÅ\u212b",
    *("  ", "\r\n", " the", " ال", "ing", "2024"),
]


def sample(language):
    return str(SAMPLE / f"{language}.txt")


def sample_lines(language):
    return (SAMPLE / f"{language}.txt").read_text(encoding="utf-8").splitlines()


def write(path, text):
    path.write_bytes(text.encode())
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def awkward_texts(count=300):
    rng = random.Random(6)
    texts = ["".join(rng.choices(_AWKWARD, k=rng.randrange(30))) for _ in range(count)]
    return texts + [line for tag in ("en", "ar", "hi", "th") for line in sample_lines(tag)]


def assert_lossless(tokenizer, texts):
    assert tokenizer.decode_batch(tokenizer.encode_batch(texts)) == texts


def assert_references_agree(folder, texts, decoding=True):
    from transformers import AutoTokenizer

    ours = isotok.load(folder).encode_batch(texts, parse_special=True).tolist()
    plain = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert [found.ids for found in plain.encode_batch(texts, add_special_tokens=False)] == ours
    auto = AutoTokenizer.from_pretrained(folder)
    assert auto(texts, add_special_tokens=False)["input_ids"] == ours
    if decoding:
        assert auto.batch_decode(ours) == isotok.load(folder).decode_batch(ours)
