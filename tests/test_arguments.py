"""Whatever is passed for any argument of any public call, it works or raises an IsotokError."""

import inspect
from base64 import b64encode

import numpy as np
import pytest
from support import shared_data
from support.tokenizer_files import document, write_json

import isotok

BAD = [
    *(None, True, object(), 1.5, float("nan"), -1, 0, 2**31, 2**63 - 1, 2**64, 10**30, -(10**30)),
    *(b"ab", "", "false", "\ud800", "a\0b", slice(1), {"a": None}, {1: 2}, {1}),
    *([], [None], [b"ab"], [1.5], [-1], [10**30], ["\ud800"], [[1, 2]], [[1, 2, 3]], ([],)),
    *([("a", None)], [(0.5, 2)], [(-(10**30), 10**30)], [np.array(5)], [np.array([1, 2])]),
    *(np.array(5), np.array(1.5), np.array([]), np.array([1.5]), np.array([1, 2])),
    *(np.array([[1, 2], [3, 4]]), np.array([["a", "b"]]), np.uint64(2**63), np.uint8(200)),
]
TEXT, TEXTS = {"text": "a b c"}, {"texts": ["a b", "c"]}
CHAT = {"messages": [{"role": "user", "content": "a"}], "chat_template": "{{ messages }}"}
PADDED = {**TEXTS, "pad_token": "a", "truncation": True, "max_length": 8}
# Calls that work. One argument at a time is replaced.
CALLS = {
    "__call__": [
        TEXTS,
        {**PADDED, "padding": "max_length", "return_tensors": "np"},
        {**PADDED, "padding": True, "pairs": ["d", "e f"]},
        {**PADDED, "return_overflowing_tokens": True, "return_offsets_mapping": True},
        {"texts": [["a", "b"]], "is_split_into_words": True},
    ],
    "pad": [{"encoded": [[1], [2, 3]], "pad_token": "a"}],
    "chat_inputs": [{"conversations": [CHAT["messages"]], "chat_template": "{{ messages }}"}],
    "chunk_spans": [{**TEXT, "max_tokens": 2}],
    "batch_decode": [{"rows": [[200]]}],
    "get_vocab": [{}],
    "with_config": [{}],
    "encode": [TEXT, {**TEXT, "pair": "d"}],
    "encode_batch": [{"texts": ["a"]}],
    "count": [TEXT],
    "count_batch": [{"texts": ["a"]}],
    "encode_with_offsets": [TEXT],
    "encode_guarded": [{**TEXT, "literal": [(0, 1)]}],
    "encode_chat": [CHAT],
    "render_chat": [CHAT],
    "truncate": [{**TEXT, "max_tokens": 2}],
    "chunks": [{**TEXT, "max_tokens": 2}],
    "normalize": [TEXT],
    "split": [TEXT],
    "count_pieces": [TEXTS],
    "safe_cut": [TEXT],
    "decode": [{"ids": [200]}, {"ids": [200], "skip_special_tokens": True}],
    "decode_bytes": [{"ids": [200]}],
    "decode_batch": [{"rows": [[200]]}],
    "token_bytes": [{"token_id": 200}],
    "stream": [{}, {"skip_special_tokens": True}],
    "token_to_id": [{"token": "a"}],
    "id_to_token": [{"token_id": 200}],
}
ON_A_TINY_ONE = {"save", "save_pretrained", "with_tokens"}
GPT2, BERT = "openai-community/gpt2", "google-bert/bert-base-uncased"
NAMES = [GPT2, BERT, "google-t5/t5-small/spiece.model"]


def leaks(call, /, **good):
    call(**good)
    found = []
    for name in inspect.signature(call).parameters:
        for value in BAD:
            try:
                call(**good | {name: value})
            except isotok.IsotokError:
                pass
            except Exception as error:
                found.append(f"{name}={value!r}: {error!r:.100}")
    return found


def test_the_table_has_every_public_method():
    methods = {name for name, _ in inspect.getmembers(isotok.Tokenizer, inspect.isfunction)}
    assert {name for name in methods if name[0] != "_"} == CALLS.keys() - {
        "__call__"
    } | ON_A_TINY_ONE


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("method", CALLS)
def test_a_tokenizers_methods(name, method):
    for good in CALLS[method]:
        assert leaks(getattr(shared_data.load(name), method), **good) == []


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("skip", [False, True])
def test_a_stream(name, skip):
    stream = shared_data.load(name).stream([200], skip_special_tokens=skip)
    assert leaks(stream.push, token_id=200) == []


def test_a_batch():
    assert leaks(shared_data.load(GPT2).encode_batch(["a"]).__getitem__, index=0) == []


def test_loading(tmp_path, host):
    tiny = isotok.load(write_json(tmp_path / "tiny/tokenizer.json", document()))
    ranks = tmp_path / "bytes.tiktoken"
    ranks.write_bytes(b"".join(b"%s %d\n" % (b64encode(bytes([n])), n) for n in range(256)))
    assert leaks(isotok.load, source="tiny") == []
    assert leaks(isotok.load, source=ranks, pattern=".") == []
    assert leaks(isotok.Tokenizer, spec=tiny.spec) == []


def test_saving_and_adding_tokens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny = isotok.load(write_json(tmp_path / "tiny/tokenizer.json", document()))
    assert leaks(tiny.save, folder="saved") == []
    assert leaks(tiny.with_tokens, tokens=["new"]) == []


def test_no_limit_as_transformers_writes_it():
    tok = shared_data.load(BERT)
    assert tok("a", "b", truncation=True, max_length=10**30) == tok("a", "b")
    with pytest.raises(isotok.UnsupportedError, match="pass a lower max_length"):
        tok("a", padding="max_length", max_length=10**30)


@pytest.mark.parametrize("name", [GPT2, BERT])
def test_special_tokens_are_skipped_in_a_tensor_too(name):
    torch = pytest.importorskip("torch", reason='needs torch: pip install ".[torch]"')
    tok = shared_data.load(name)
    special = max(tok.special_tokens.values())
    ids = torch.tensor([special, *tok.encode("hello there"), special])
    stream = tok.stream(skip_special_tokens=True)
    assert "".join(map(stream.push, ids)) + stream.flush() == "hello there"
    assert tok.decode(ids, skip_special_tokens=True) == "hello there"
