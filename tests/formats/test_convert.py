"""What `convert` writes gives the same ids in the reference, or is refused."""

import json
import os
import random
import re

import pytest
import tiktoken
import tokenizers
from support import shared_data
from support.tokenizer_files import (
    BYTE_LEVEL,
    TEXTS,
    added,
    byte_vocab,
    document,
    parse_ranks,
    rank_lines,
    sentencepiece_model,
    tekken_document,
    tiktoken_of,
    write_json,
)

from isotok.errors import InputError, SourceError, UnsupportedError
from isotok.formats import convert, read, save


def to_hf(spec, folder):
    return tokenizers.Tokenizer.from_file(str(convert(spec, "hf", folder / "out.json")[0]))


def to_tiktoken(spec, folder):
    return tiktoken_of(convert(spec, "tiktoken", folder / "out.tiktoken", overwrite=True)[0])


def assert_same_ids(hf, encoding, texts):
    for text in texts:
        expected = encoding.encode(text, allowed_special="all")
        assert hf.encode(text, add_special_tokens=False).ids == expected, text


def real_texts():
    languages = ("eng", "hin", "zho-CN", "arb")
    return TEXTS + [line for name in languages for line in shared_data.ntrex_lines(name)[:100]]


def random_texts(rng, letters):
    return ["".join(rng.choices(letters, k=rng.randrange(1, 14))) for _ in range(150)]


def split_by(regex, behavior="Isolated"):
    split = {"type": "Split", "pattern": {"Regex": regex}, "behavior": behavior, "invert": False}
    return {"type": "Sequence", "pretokenizers": [split, {**BYTE_LEVEL, "use_regex": False}]}


@pytest.mark.parametrize("name", ["p50k_base", "cl100k_base"])
def test_an_encoding_as_tokenizer_json(tmp_path, name):
    hf = to_hf(read(shared_data.source(name)), tmp_path)
    assert_same_ids(hf, tiktoken.get_encoding(name), real_texts())


@pytest.mark.parametrize("name", ["openai-community/gpt2", "openai/whisper-tiny", "vocab/llama3_1"])
def test_a_tokenizer_json_as_a_rank_file(tmp_path, name):
    path = shared_data.tokenizer_json(name)
    encoding = to_tiktoken(read(path), tmp_path)
    assert_same_ids(tokenizers.Tokenizer.from_file(str(path)), encoding, real_texts())


def test_tekken_as_a_rank_file_keeps_its_shifted_ids(tmp_path):
    encoding = to_tiktoken(read(write_json(tmp_path / "t.json", tekken_document(b"ab"))), tmp_path)
    assert encoding.encode("ab <s>") == [276, *(20 + byte for byte in b" <s>")]


@pytest.mark.parametrize("seed", range(25))
def test_any_ranks_have_equal_merges(tmp_path, seed):
    rng = random.Random(seed)
    tokens = {bytes(rng.choices(b"ab", k=rng.randrange(2, 6))): None for _ in range(25)}
    path = tmp_path / "ranks"
    path.write_bytes(rank_lines(*tokens))
    options = {"special_tokens": {"<e>": 999}}
    pattern = r"[ab]{1,9}+|c$|^d"
    encoding = tiktoken.Encoding("r", pat_str=pattern, mergeable_ranks=parse_ranks(path), **options)
    hf = to_hf(read(path, pattern=pattern, **options), tmp_path)
    assert_same_ids(hf, encoding, random_texts(rng, [*"aaaabbbbcd\n", "<e>"]))


def test_random_merges_become_equal_ranks_or_are_refused(tmp_path):
    converted = 0
    for seed in range(120):
        rng = random.Random(seed)
        tokens, merges = ["a", "b"], []
        for _ in range(rng.randrange(2, 7)):
            merges.append(rng.choices(tokens, k=2))
            tokens = list(dict.fromkeys([*tokens, "".join(merges[-1])]))
        model = {"vocab": byte_vocab(*tokens[2:]), "merges": merges, "ignore_merges": seed % 2 == 0}
        splits = split_by(rng.choice([r"[ab]+", r"\S+|\s", r"a+b?|c$", r"b{1,2}+a|[^a]"]))
        path = write_json(tmp_path / "t.json", document(model=model, pre_tokenizer=splits))
        try:
            encoding = to_tiktoken(read(path), tmp_path)
        except UnsupportedError:
            continue
        converted += 1
        hf = tokenizers.Tokenizer.from_file(str(path))
        assert_same_ids(hf, encoding, [*tokens, *random_texts(rng, "aaaaabbbbbc\n")])
    assert 20 < converted < 120


def bpe(*tokens, merges):
    return {"model": {"vocab": byte_vocab(*tokens), "merges": merges}}


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"normalizer": {"type": "NFC"}}, "normalises"),
        ({"pre_tokenizer": {"type": "Whitespace"}}, "not a byte-level BPE"),
        ({"pre_tokenizer": {**BYTE_LEVEL, "add_prefix_space": True}}, "a space before"),
        ({"pre_tokenizer": split_by("a", "MergedWithNext")}, "pre-tokenizer steps"),
        ({"pre_tokenizer": split_by(r"\w+|\W")}, "means something else"),
        ({"pre_tokenizer": split_by("a*")}, "empty string"),
        ({"model": {"vocab": {"a": 0}, "merges": []}}, "byte 0x00"),
        (bpe("ab", "bc", merges=["b c", "a b"]), "merges 'bc' before 'ab'"),
        (bpe("ab", "bc", "abc", merges=["a b", "b c", "a bc"]), "token 'abc'"),
        ({"added_tokens": [added("<e>", lstrip=True)]}, "lstrip"),
        ({"added_tokens": [added("<e"), added("<e>")]}, "overlap"),
        ({"added_tokens": [added("xy", normalized=True), added("yz")]}, "overlap"),
    ],
)
def test_refused_as_a_rank_file(tmp_path, parts, reason):
    spec = read(write_json(tmp_path / "t.json", document(**parts)))
    with pytest.raises(UnsupportedError, match=f"t.json cannot be converted.*{reason}"):
        convert(spec, "tiktoken", tmp_path / "out")
    assert list(snapshot(tmp_path)) == ["t.json"]


@pytest.mark.parametrize(
    ("content", "options", "reason"),
    [
        (sentencepiece_model(), {}, "sentencepiece"),
        (json.dumps(tekken_document()).encode(), {}, "control token '<unk>'"),
        (rank_lines(), {"pattern": r"\w+"}, "means something else"),
        (rank_lines(), {"pattern": ".", "special_tokens": {"<a>": 300, "<b>": 300}}, "share"),
        (rank_lines(), {"pattern": ".", "special_tokens": {"<é>": 256}}, "as bytes"),
        (rank_lines(b"ab"), {"pattern": ".", "special_tokens": {"ab": 300}}, "the id 300"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_as_tokenizer_json_but_saved_in_our_own_format(tmp_path, content, options, reason):
    (tmp_path / "file").write_bytes(content)
    spec = read(tmp_path / "file", **options)
    with pytest.raises(UnsupportedError, match=reason):
        convert(spec, "hf", tmp_path / "out")
    assert save(spec, tmp_path / "out") == [tmp_path / "out" / "isotok.json"]
    again = read(tmp_path / "out")
    assert (
        save(again, tmp_path / "again")[0].read_bytes()
        == (tmp_path / "out/isotok.json").read_bytes()
    )
    for field in (
        "added_tokens",
        "normalizers",
        "pre_tokenizers",
        "post_processor",
        "decoders",
        "conventions",
    ):
        assert getattr(again, field) == getattr(spec, field)


@pytest.fixture
def small(tmp_path_factory):
    return read(write_json(tmp_path_factory.mktemp("source") / "t.json", document()))


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_converted_rank_file_loads_without_a_pattern(tmp_path, small):
    path, _ = convert(small, "tiktoken", tmp_path)
    assert read(path).model.vocab == read(tmp_path).model.vocab == small.model.vocab


@pytest.mark.parametrize(
    ("to", "name"), [("hf", "tokenizer_config.json"), ("tiktoken", "out.json")]
)
def test_convert_replaces_nothing_unasked(tmp_path, small, to, name):
    target = tmp_path if to == "hf" else tmp_path / "out"
    (tmp_path / name).write_text("mine")
    with pytest.raises(SourceError, match="exists"):
        convert(small, to, target)
    assert snapshot(tmp_path) == {name: b"mine"}
    assert tmp_path / name in convert(small, to, target, overwrite=True)


def test_save_leaves_other_files_alone(tmp_path, small):
    (tmp_path / "notes.txt").write_text("mine")
    save(small, tmp_path)
    first = snapshot(tmp_path)
    save(read(tmp_path), tmp_path)
    assert snapshot(tmp_path) == first
    assert first.keys() == {"notes.txt", "tokenizer.json", "tokenizer_config.json"}


@pytest.mark.parametrize("name", ["chat_template.jinja", "special_tokens_map.json"])
def test_save_does_not_mix_two_tokenizers(tmp_path, small, name):
    write_json(tmp_path / name, {"eos_token": "x"})
    with pytest.raises(SourceError, match=f"{name} belongs to another tokenizer"):
        save(small, tmp_path)
    assert list(snapshot(tmp_path)) == [name]


def test_save_is_not_shadowed_by_an_older_tokenizer_json(tmp_path, small):
    save(small, tmp_path / "out")
    with pytest.raises(SourceError, match="would be loaded instead"):
        save(read(write_json(tmp_path / "t.json", tekken_document())), tmp_path / "out")


def test_a_full_disk_leaves_the_old_files(tmp_path, small, monkeypatch):
    old = {"tokenizer.json": b"old", "tokenizer_config.json": b"old"}
    for name, data in old.items():
        (tmp_path / name).write_bytes(data)
    calls = []

    def fail_second(descriptor):
        calls.append(descriptor)
        if len(calls) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail_second)
    with pytest.raises(SourceError, match="No space left"):
        save(small, tmp_path)
    assert snapshot(tmp_path) == old


def test_bad_targets(tmp_path, small):
    (tmp_path / "file").touch()
    with pytest.raises(SourceError, match="is a file"):
        save(small, tmp_path / "file")
    with pytest.raises(InputError, match="choose hf or tiktoken"):
        convert(small, "onnx", tmp_path)


def test_files_hold_no_field_that_their_other_readers_lack(tmp_path):
    shared_data.load("google-t5/t5-small").save(tmp_path / "json")
    shared_data.load("vocab/mistral/tokenizer.model.v1").save(tmp_path / "own")
    for file in (tmp_path / "json/tokenizer.json", tmp_path / "own/isotok.json"):
        assert not re.search(rb'"(doubles|silent|unk_score)": ?(false|null)', file.read_bytes())
