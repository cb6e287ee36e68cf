"""What is read from a GGUF file, what is refused, and what can be done with its tokenizer."""

import gzip
import io
import json
import os
import pickle
import random
import struct
import zipfile

import numpy as np
import pytest
from support.command_line import isotok_cli
from support.gguf_files import (
    CONTROL,
    NORMAL,
    USER_DEFINED,
    converted,
    llama_cpp,
    shared,
    small_bpe,
    small_sentencepiece,
    write_gguf,
)
from support.shared_data import source
from support.trained import sample, sample_lines

import isotok
from isotok.errors import FormatError, InputError, IsotokError, SourceError, UnsupportedError
from isotok.io.gguf import read_metadata
from isotok.tokenizer import core_of

CHAT = (
    "{{ bos_token }}{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>"
    "{% endfor %}"
)
TEXT = "Hello  wörld, ö\x04 1234567 नमस्ते 中文\n\n<s></s><|endoftext|> [SEP] ▁x"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.gguf"


@pytest.fixture(scope="module", params=["deepseek-llm", "llama-spm", "bert-bge", "t5"])
def real(request, tmp_path_factory):
    if request.param != "t5":
        return shared(request.param)
    fields = converted("google-t5/t5-small/spiece.model")
    return write_gguf(tmp_path_factory.mktemp("gguf") / "t5.gguf", **fields)


def test_named_tokens_flags_and_chat_templates(path):
    typed = {"<s>": CONTROL, "<|im_start|>": CONTROL, "<|im_end|>": NORMAL, "<b>": USER_DEFINED}
    other = {
        "tokenizer.chat_template": CHAT,
        "tokenizer.chat_template.rag": "documents",
        "tokenizer.chat_templates": ["rag"],
        "llama.context_length": 4096,
    }
    fields = small_bpe(typed, bos_token_id=258, eos_token_id=260, padding_token_id=9999)
    write_gguf(path, other=other, add_bos_token=True, add_eos_token=True, **fields)
    tok = isotok.load(path)
    config = tok.spec.config
    assert config.named_tokens == {"bos_token": "<s>", "eos_token": "<|im_end|>"}
    assert config.chat_templates == {"default": CHAT, "rag": "documents"}
    assert config.model_max_length == 4096
    assert tok.encode("abc<b>", add_special_tokens=True) == [258, 257, 261, 260]
    assert not {258, 260} & {*tok.encode("<s><|im_end|>")}
    assert tok.decode([258, 257, 261, 260], skip_special_tokens=True) == "abc<b>"
    ids = tok.encode_chat([{"role": "user", "content": "abc"}])
    assert [ids] == llama_cpp(path).encode(["<s><|im_start|>user\nabc<|im_end|>"])


def test_bert_has_its_template_and_names():
    tok, original = isotok.load(shared("bert-bge")), isotok.load("google-bert/bert-base-uncased")
    assert tok.spec.config.named_tokens == original.spec.config.named_tokens
    assert dict(tok("A question?", "Answers")) == dict(original("A question?", "Answers"))
    text = "Unbelievable  wörds, 中文"
    assert tok.encode_with_offsets(text) == original.encode_with_offsets(text)


def test_weights_are_neither_read_nor_hashed(path):
    write_gguf(path, weights=np.zeros((4, 4), np.float32), **small_bpe())
    key = core_of(isotok.load(path)).key
    os.truncate(path, 40 << 30)
    try:
        tok = isotok.load(path)
    finally:
        path.unlink()
    assert (tok.encode("abc"), core_of(tok).key) == ([257], key or "a key")
    write_gguf(path, **small_bpe(merges=["b c", "a bc"]))
    assert isotok.load(path).encode("bc") == [256]


def test_a_folder_a_split_model_and_a_name_without_suffix(tmp_path):
    first, second = (tmp_path / f"m-0000{n}-of-00002.gguf" for n in (1, 2))
    write_gguf(first, other={"split.count": 2}, **small_bpe())
    write_gguf(second)
    write_gguf(tmp_path / "mmproj-f16.gguf", architecture="clip")
    assert isotok.load(tmp_path).encode("abc") == isotok.load(second).encode("abc") == [257]
    assert llama_cpp(first).encode(["abc"]) == [[257]]
    write_gguf(tmp_path / "other.gguf", **small_bpe())
    with pytest.raises(SourceError, match=r"several .*00001-of-00002.gguf, other.gguf"):
        isotok.load(tmp_path)
    assert isotok.load(first.rename(tmp_path / "sha256-0a1b")).encode("abc") == [257]
    with pytest.raises(FormatError, match="the first part"):
        isotok.load(second)


@pytest.mark.parametrize("pre", [None, "new-model"])
def test_a_missing_or_unknown_name_needs_a_pattern(path, pre):
    write_gguf(path, **small_bpe(pre=pre))
    with pytest.raises(UnsupportedError, match="pattern="):
        isotok.load(path)
    assert isotok.load(path, pattern="gpt-2").encode("abc") == [257]
    assert isotok.load(path, pattern="a|b+").encode("abc") == [97, 98, 99]
    with pytest.raises(InputError, match=r"no name .* llama-bpe"):
        isotok.load(path, pattern="gpt2")
    assert "by --against" in isotok_cli("verify", "-t", path, "--pattern", "a|b+").err


@pytest.mark.parametrize(
    ("fields", "error", "words"),
    [
        ({}, FormatError, "holds no tokenizer"),
        (small_bpe(model="rwkv"), UnsupportedError, "'rwkv'"),
        (small_bpe(tokens=None), FormatError, "no tokens"),
        (small_bpe(tokens=[1, 2]), FormatError, "not a list of strings"),
        (small_bpe(tokens=["a", "a"]), FormatError, "'a' twice"),
        (small_bpe(tokens=[b"\xff"]), FormatError, "not UTF-8"),
        (small_bpe(token_type=[1]), FormatError, "fewer token types"),
        (small_bpe() | {"merges": None}, FormatError, "without merges"),
        (small_bpe() | {"merges": ["a c"]}, FormatError, "'ac'|\"ac\""),
        (small_bpe(add_bos_token=1), FormatError, "true or false"),
        (small_bpe(model="gemma4"), FormatError, "bos_token"),
        (small_bpe({"\n\n": NORMAL}, model="gemma4"), UnsupportedError, "2 line breaks"),
        (small_bpe({"\n" * 10**5: NORMAL}, model="gemma4"), UnsupportedError, "over 256 line"),
        (small_sentencepiece({"a" * 10**5: USER_DEFINED}, model="t5"), UnsupportedError, "long"),
        (small_bpe({"<PAD>": NORMAL, "[PAD]": NORMAL}), UnsupportedError, "hash table"),
        (small_bpe({"x" * 2000: CONTROL}), UnsupportedError, "limit"),
        (small_sentencepiece(scores=[0.0]), FormatError, "fewer scores"),
        (small_sentencepiece({"az": NORMAL}), UnsupportedError, "none for 'z'"),
        (small_sentencepiece({"é": USER_DEFINED}, model="t5"), UnsupportedError, "'é'"),
    ],
)
def test_refusals(path, fields, error, words):
    with pytest.raises(error, match=words) as raised:
        isotok.load(write_gguf(path, **fields))
    assert str(path) in str(raised.value)


def test_options_that_do_not_apply(path):
    with pytest.raises(InputError, match="takes no pattern"):
        isotok.load(write_gguf(path, **small_sentencepiece()), pattern="gpt-2")
    with pytest.raises(InputError, match="leave out special_tokens"):
        isotok.load(path, special_tokens={"<s>": 1})


def test_a_file_that_is_cut_anywhere(path):
    data = read_metadata(write_gguf(path, **small_bpe())).as_file()
    for size in [*range(1, 200), *range(200, len(data), 37), len(data) - 1]:
        path.write_bytes(data[:size])
        with pytest.raises(FormatError, match=r"cut short|not a GGUF"):
            isotok.load(path)


@pytest.mark.parametrize("count", [1 << 21, 1 << 31, 1 << 40, 2**64 - 1])
def test_absurd_counts_in_a_huge_file(path, count):
    data = write_gguf(path, **small_bpe()).read_bytes()
    arrays = (data.index(key) + len(key) + 8 for key in (b".tokens", b".token_type", b".merges"))
    for at in (16, 24, *arrays, *[8] * (count > 1 << 30)):
        path.write_bytes(data[:at] + struct.pack("<Q", count) + data[at + 8 :])
        os.truncate(path, 40 << 30)
        with pytest.raises(FormatError, match=r"damaged|not two tokens"):
            isotok.load(path)
    path.unlink()


def test_damaged_bytes_give_a_tokenizer_or_our_error(path):
    rng, refused = random.Random(0), 0
    data = write_gguf(path, **small_sentencepiece()).read_bytes()
    for _ in range(300):
        damaged = bytearray(data)
        damaged[rng.randrange(rng.choice((200, len(data))))] = rng.randrange(256)
        path.write_bytes(damaged)
        try:
            tok = isotok.load(path)
            tok.decode(tok.encode(TEXT))
        except IsotokError:
            refused += 1
    assert 100 < refused < 300


@pytest.mark.parametrize(("version", "words"), [(1, "version 1"), (3 << 24, "big-endian")])
def test_other_versions(path, version, words):
    path.write_bytes(struct.pack("<4sIQQ", b"GGUF", version, 0, 0))
    with pytest.raises(UnsupportedError, match=words):
        isotok.load(path)


def _zipped():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", "weights")
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("model.safetensors", struct.pack("<Q", 9) + b'{"a": {}}', "a safetensors file"),
        ("pytorch_model.bin", _zipped(), "a zip archive"),
        ("model.pt", pickle.dumps({"a": 1}), "a Python pickle"),
        ("tokenizer.json", gzip.compress(b"{}"), "a gzip file"),
        ("vocab.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "an image"),
        ("model.bin", b"tjgg\3\0\0\0\0}\0\0", "a GGML model"),
        ("model.gguf", bytes(100), "a binary file"),
        ("model.onnx", random.Random(0).randbytes(5000), "a binary file"),
    ],
)
def test_other_binary_files(tmp_path, name, data, words):
    (tmp_path / name).write_bytes(data)
    os.truncate(tmp_path / name, 40 << 30)
    with pytest.raises(FormatError, match=f"is {words}.* not a GGUF file, a SentencePiece model"):
        isotok.load(tmp_path / name)
    (tmp_path / name).unlink()


def test_a_saved_pickled_or_mapped_tokenizer_is_the_same(real, tmp_path):
    tok = isotok.load(real)
    ids = tok.encode(TEXT, parse_special=True, add_special_tokens=True)
    tok.save(tmp_path)
    for twin in (isotok.load(real), pickle.loads(pickle.dumps(tok)), isotok.load(tmp_path)):
        assert twin.encode(TEXT, parse_special=True, add_special_tokens=True) == ids
        assert twin.decode(ids) == tok.decode(ids)
        assert (twin.get_vocab(), twin.spec.config) == (tok.get_vocab(), tok.spec.config)


def test_offsets_cover_the_words(real):
    tok, text = isotok.load(real), "the quick brown fox jumps"
    ids, offsets = tok.encode_with_offsets(text)
    assert ids == tok.encode(text)
    assert [text[start:end].strip() for start, end in offsets] == [
        tok.decode([n]).strip() for n in ids
    ]


def test_the_commands(real, tmp_path):
    ids, corpus = isotok.load(real).encode("Hello world"), tmp_path / "corpus.jsonl"
    corpus.write_text('{"text": "Hello world"}\n')
    assert isotok_cli("encode", "-t", real, "Hello world").out.split() == [*map(str, ids)]
    assert "ello world" in isotok_cli("decode", "-t", real, *ids).out
    for command in (
        ("cost", "-t", real),
        ("inspect", "-t", real),
        ("pack", "-t", real, corpus, "-o", tmp_path / "pack"),
    ):
        result = isotok_cli(*command)
        assert result.status == 0, result.err
    for target in ("hf", "tiktoken"):
        result = isotok_cli("convert", "-t", real, "--to", target, "-o", tmp_path / target)
        assert f"cannot be converted to {target} exactly" in result.err


def test_extend_keeps_marks_in_their_words(tmp_path):
    base, hindi = shared("gpt-2"), sample_lines("hi")
    result = isotok_cli("extend", "-t", base, sample("hi"), "--add", 200, "-o", tmp_path / "new")
    assert result.status == 0, result.err
    old, new = isotok.load(base), isotok.load(tmp_path / "new")
    assert new.split("किताब") == ["किताब"] != old.split("किताब")
    assert new.count_batch(hindi).sum() < old.count_batch(hindi).sum() / 2
    assert new.decode_batch(new.encode_batch(hindi).tolist()) == hindi
    assert new.encode("Hello, world") == old.encode("Hello, world")


def test_prune_splits_the_corpus_as_before(real, tmp_path):
    result = isotok_cli("prune", real, sample("en"), "-o", tmp_path / "small")
    assert result.status == 0, result.err
    old, new = isotok.load(real), isotok.load(tmp_path / "small")
    assert new.vocab_size < old.vocab_size
    for line in sample_lines("en"):
        assert [*map(new.id_to_token, new.encode(line))] == [
            *map(old.id_to_token, old.encode(line))
        ]


def test_verify_shows_where_a_tokenizer_json_disagrees():
    original = source("google-bert/bert-base-uncased")
    result = isotok_cli(
        "verify", "--quick", "--json", "-t", shared("bert-bge"), "--against", original
    )
    report = json.loads(result.out)
    assert result.status == 1
    # This file wrote BERT's unused tokens as the ends of words. All others are the same.
    assert report["notes"][0] == "Tokens: 994 only in the first, such as '##[unused0]'."
    causes = [example["explanation"] for example in report["checks"][0]["examples"]]
    assert any(cause.startswith("Normal") for cause in causes)


def test_verify_outlives_a_crash_of_llama_cpp(path):
    # It aborts on a character for which it has neither a token nor bytes.
    llama = llama_cpp(write_gguf(path, model="llama", tokens=["<unk>", "<s>", "</s>", "▁", "a"]))
    with pytest.raises(RuntimeError):
        llama.encode(["é"])
    assert llama.encode(["a"]) == [[3, 4]]
    assert isotok.load(path).encode("é") == [3, 0]


def test_verify_says_how_to_get_llama_cpp(path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    assert (
        "conda-forge llama.cpp" in isotok_cli("verify", "-t", write_gguf(path, **small_bpe())).err
    )
