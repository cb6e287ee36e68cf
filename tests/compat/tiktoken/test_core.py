"""`isotok.compat.tiktoken` against tiktoken itself: results and exception types."""

import copy
import hashlib
import inspect
import pickle
import random

import numpy as np
import pytest
import tiktoken as real
import tiktoken.load
import tiktoken_ext.openai_public
from support.shared_data import data_path, ntrex_documents, source

from isotok.compat import tiktoken as ours
from isotok.compat.tiktoken import openai_public

NAMES = ["p50k_edit", "cl100k_base", "o200k_harmony"]
END = "<|endoftext|>"
FRAGMENTS = [
    *(
        "hello",
        " fanta",
        " ",
        "  ",
        "\n",
        "\t",
        "\r\n",
        "\u00a0",
        "'s",
        "1234",
        "!",
        "é",
        "中",
        "नम",
    ),
    *("🙂", END, "<|fim_prefix|>", "<|endofprompt|>", "<|start|>", "<|", "\ud83d", "\ude42"),
]
POLICIES = [
    {},
    {"allowed_special": "all"},
    {"allowed_special": {END}},
    {"allowed_special": frozenset({END, "<|unknown|>"}), "disallowed_special": ()},
    {"disallowed_special": ()},
    {"disallowed_special": None},
    {"disallowed_special": [END, "hello"]},
    {"allowed_special": "all", "disallowed_special": {END}},
    {"allowed_special": [END]},
    {"allowed_special": END, "disallowed_special": ()},
    {"allowed_special": None},
]
BYTES = {bytes([byte]): byte for byte in range(256)}


def outcome(function, *args, **options):
    try:
        result = function(*args, **options)
    except Exception as error:
        return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
    if isinstance(result, np.ndarray):
        return result.dtype, result.tolist()
    if function.__name__ == "encode_with_unstable":
        return result[0], sorted(result[1])
    return result


def agree(pair, method, *args, **options):
    got, expected = (outcome(getattr(side, method), *args, **options) for side in pair)
    assert got == expected, (method, args, options)
    assert type(got) is type(expected)


def both(name):
    return ours.get_encoding(source(name)), real.get_encoding(name)


def random_text(rng):
    return "".join(rng.choices(FRAGMENTS, k=rng.randrange(6)))


def test_the_public_names_and_signatures_are_there():
    def parameters(function):
        listed = inspect.signature(function).parameters.values()
        return [(p.name, p.kind, p.default) for p in listed]

    owners = [(ours.Encoding, real.Encoding), (ours.load, tiktoken.load), (ours.model, real.model)]
    for mine, theirs in [(ours, real), *owners]:
        for name, member in vars(theirs).items():
            if name == "__init__" or not name.startswith("_"):
                if inspect.isfunction(member):
                    assert parameters(getattr(mine, name)) == parameters(member), name
                elif mine is ours.Encoding:
                    assert hasattr(mine, name)
    assert ours.list_encoding_names() == real.list_encoding_names()


@pytest.mark.parametrize("name", ["p50k_base", "p50k_edit"])
def test_the_arguments_of_published_encodings(name):
    assert getattr(openai_public, source(name))() == getattr(tiktoken_ext.openai_public, name)()
    for constant, value in vars(tiktoken_ext.openai_public).items():
        if isinstance(value, str) and not constant.startswith("_"):
            assert getattr(openai_public, constant) == value


def test_models():
    assert ours.model.MODEL_TO_ENCODING == real.model.MODEL_TO_ENCODING
    assert ours.model.MODEL_PREFIX_TO_ENCODING == real.model.MODEL_PREFIX_TO_ENCODING
    known = [*real.model.MODEL_TO_ENCODING, *real.model.MODEL_PREFIX_TO_ENCODING]
    for name in [*known, *(f"{name}x" for name in known), "", "GPT-4", None, 4]:
        agree((ours, real), "encoding_name_for_model", name)
    for name in ("nothing", None):
        agree((ours, real), "get_encoding", name)
        agree((ours, real), "encoding_for_model", name)
    assert both("cl100k_base")[0] is ours.encoding_for_model("gpt-4-0613")


@pytest.mark.parametrize("name", NAMES)
def test_attributes(name):
    mine, theirs = both(name)
    for attribute in (
        *("name", "n_vocab", "max_token_value", "eot_token", "special_tokens_set"),
        *("_pat_str", "_special_tokens", "_mergeable_ranks"),
    ):
        assert getattr(mine, attribute) == getattr(theirs, attribute), attribute
    assert repr(mine) == repr(theirs)
    assert mine.token_byte_values() == theirs.token_byte_values()


@pytest.mark.parametrize("name", NAMES)
def test_encoding(name):
    pair, rng = both(name), random.Random(3)
    for _ in range(400):
        text, policy = random_text(rng), rng.choice(POLICIES)
        agree(pair, "encode", text, **policy)
        agree(pair, "encode_to_numpy", text, **policy)
        agree(pair, "encode_ordinary", text)
        agree(pair, "encode_single_token", text)
        agree(pair, "encode_single_token", text.encode(errors="surrogatepass")[:2])
    for _ in range(40):
        texts = [random_text(rng) for _ in range(rng.randrange(1, 4))]
        agree(pair, "encode_batch", texts, num_threads=2, **rng.choice(POLICIES))
        agree(pair, "encode_ordinary_batch", texts)
    agree(pair, "encode_batch", ntrex_documents(every=500))


@pytest.mark.parametrize("name", ["p50k_base", "cl100k_base"])
def test_encode_with_unstable(name):
    pair, rng = both(name), random.Random(4)
    for text in ["", "hello fanta", "a\n ", "a \n\n", f"a{END}", f" {END}\t", "\u00a0\u00a0"]:
        agree(pair, "encode_with_unstable", text, allowed_special="all")
    for _ in range(20):
        agree(pair, "encode_with_unstable", random_text(rng), **rng.choice(POLICIES[:5]))


@pytest.mark.parametrize("name", NAMES)
def test_bytes_that_are_not_utf8(name):
    pair, rng = both(name), random.Random(5)
    for _ in range(1500):
        data = bytearray((random_text(rng) + random_text(rng)).encode(errors="surrogatepass"))
        place = rng.randint(0, len(data))
        data[place : place + rng.choice([0, 1, 99])] = rng.randbytes(rng.randrange(3))
        agree(pair, "_encode_bytes", bytes(data))
        agree(pair, "_encode_single_piece", bytes(data) or "é")
    news = "\n".join(ntrex_documents(every=500)).encode()[:100_000]
    for data in (b"\xff" + news, news + b" \n \xe4\xb8", b"\x80" * 100_000, "text", None):
        agree(pair, "_encode_bytes", data)


@pytest.mark.parametrize("name", NAMES)
def test_decoding(name):
    pair, rng = both(name), random.Random(6)
    size = pair[1].n_vocab
    # tiktoken gives either name for an id that two special tokens share.
    shared = {200_018} if name == "o200k_harmony" else set()
    for _ in range(300):
        ids = pair[1].encode(random_text(rng), allowed_special="all")[rng.randrange(2) :]
        ids += rng.choices(
            [rng.randrange(size), rng.randrange(size - 30, size + 2)], k=len(ids) % 2
        )
        ids = [token for token in ids if token not in shared]
        for method in ("decode", "decode_bytes", "decode_tokens_bytes", "decode_with_offsets"):
            agree(pair, method, ids)
        agree(pair, "decode", ids, errors=rng.choice(["strict", "ignore", "backslashreplace"]))
        agree(pair, "decode_batch", [ids, []], errors="strict")
        agree(pair, "decode_bytes_batch", [ids, ids])
        for token in ids[-1:]:
            agree(pair, "decode_single_token_bytes", token)
            agree(pair, "is_special_token", token)


def test_odd_arguments():
    pair = both("cl100k_base")
    values = [
        *(None, 5, -1, 2**32, 1.5, True, np.int64(7), "", "ab", b"ab", bytearray(b"a"), [], ["a"]),
        *([None], [1.0], [-1], [2**32], [2**70], [10**6, -1], [True], (1, 2), {1}, {1: 2}, [[1]]),
        *(range(3), np.array([1, 2]), np.array([1.0]), np.array([[1, 2]]), np.array([-1])),
    ]
    methods = [name for name in vars(real.Encoding) if name.startswith(("encode", "decode", "is"))]
    for method in methods:
        for value in values:
            agree(pair, method, value)
        if method.endswith("batch"):
            agree(pair, method, [], num_threads=0)
    assert [outcome(side.decode, iter([1])) for side in pair] == [TypeError] * 2


def constructed(module, **changes):
    arguments = {
        "pat_str": r"\w+|\s+",
        "mergeable_ranks": BYTES | {b"ab": 256, b"abc": 257, b"cd": 258, b"whole": 259},
        "special_tokens": {"<é>": 260, "<far>": 2**31},
    }
    return module.Encoding("mine", **(arguments | changes))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"special_tokens": {}},
        {"special_tokens": {"<é>": 260}, "explicit_n_vocab": 261},
        {"special_tokens": {"<é>": 256, "ab": 300}},
        {"mergeable_ranks": {b"a": 0, b"b": 5, b"ab": 2, b" ": 3}, "pat_str": "[ab]+| "},
        {"pat_str": r"(?<=a)b|\S"},
    ],
)
def test_the_constructor(changes):
    pair = constructed(ours, **changes), constructed(real, **changes)
    for text in ("abcd whole, abab!", "a<é>b<far>", "ab"):
        agree(pair, "encode", text, allowed_special="all")
        agree(pair, "encode_with_unstable", text, allowed_special="all")
        agree(pair, "encode_ordinary", text)
        agree(pair, "_encode_single_piece", "abab")
        agree(pair, "decode", pair[1].encode(text, allowed_special="all"))
    assert pair[0].n_vocab == pair[1].n_vocab
    with pytest.raises(KeyError):
        _ = pair[0].eot_token


@pytest.mark.parametrize(
    "changes",
    [
        {"explicit_n_vocab": 262},
        {"pat_str": "("},
        {"pat_str": None},
        {"mergeable_ranks": {}},
        {"mergeable_ranks": {"a": 1}},
        {"mergeable_ranks": {b"a": -1}},
        {"special_tokens": {b"a": 300}},
        {"special_tokens": {"a": 2**32}},
        {"special_tokens": None},
    ],
)
def test_the_constructor_refuses_alike(changes):
    expected = outcome(constructed, real, **changes)
    assert outcome(constructed, ours, **changes) is expected


def test_a_byte_without_a_token_is_not_dropped():
    with pytest.raises(ValueError, match="cannot spell"):
        constructed(ours, mergeable_ranks={b"a": 0})._encode_bytes(b"a\xff")


def test_extending_an_encoding_and_pickling():
    base = both("p50k_base")[0]
    extended = ours.Encoding(
        "extended",
        pat_str=base._pat_str,
        mergeable_ranks=base._mergeable_ranks,
        special_tokens={**base._special_tokens, "<|im_start|>": 50300},
    )
    assert len(pickle.dumps(base)) < 200
    assert pickle.loads(pickle.dumps(base)).encode("hello") == base.encode("hello") == [31373]
    for twin in (pickle.loads(pickle.dumps(extended)), copy.deepcopy(extended)):
        assert twin.encode("<|im_start|>hello", allowed_special="all") == [50300, 31373]


def test_rank_files(tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    pair = ours.load, tiktoken.load
    path = data_path("vocab/tiktoken/whisper-multilingual.tiktoken")
    agree(pair, "load_tiktoken_bpe", str(path), hashlib.sha256(path.read_bytes()).hexdigest())
    agree(pair, "load_tiktoken_bpe", str(path), "0" * 64)
    agree(pair, "load_tiktoken_bpe", str(tmp_path / "absent"))
    for n, data in enumerate(
        [b"YQ== 0\r\n\r\nYg== 1", b"\xef\xbb\xbfYQ== 0", b"YQ==", b"YQ== x", b"YQ 0", b""]
    ):
        (tmp_path / str(n)).write_bytes(data)
        agree(pair, "load_tiktoken_bpe", str(tmp_path / str(n)))
    ours.load.dump_tiktoken_bpe({b"b": 1, b"a": 0}, str(tmp_path / "dumped"))
    assert (tmp_path / "dumped").read_bytes() == b"YQ== 0\nYg== 1\n"
    (tmp_path / "edited").write_bytes(b"YQ== 0\n \nYQ== 1\n")
    assert ours.load.load_tiktoken_bpe(str(tmp_path / "edited")) == {b"a": 1}
    whisper = ours.load.load_tiktoken_bpe(str(path))
    ours.load.dump_tiktoken_bpe(whisper, str(tmp_path / "with-empty-token"))
    assert tiktoken.load.load_tiktoken_bpe(str(tmp_path / "with-empty-token")) == whisper
    files = [source(f"openai-community/gpt2/{name}") for name in ("merges.txt", "vocab.json")]
    agree(pair, "data_gym_to_mergeable_bpe_ranks", *files)
    other = source("FacebookAI/roberta-base/vocab.json")
    agree(pair, "data_gym_to_mergeable_bpe_ranks", files[0], other)


def test_a_download_lands_in_the_cache_that_tiktoken_reads(tmp_path, monkeypatch, host):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    host.files["/ranks"], url = b"YQ== 0\n", f"{host.url}/ranks"
    with pytest.raises(ValueError, match="does not have the hash"):
        ours.load.load_tiktoken_bpe(url, "0" * 64)
    assert ours.load.load_tiktoken_bpe(url) == {b"a": 0}
    host.files.clear()
    assert ours.load.load_tiktoken_bpe(url) == tiktoken.load.load_tiktoken_bpe(url) == {b"a": 0}
