"""Hub names and encoding names, against a server on loopback."""

import hashlib
import json
from dataclasses import replace

import pytest
from huggingface_hub import constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import EntryNotFoundError
from support.loopback import MAIN
from support.tokenizer_files import (
    byte_vocab,
    document,
    rank_lines,
    sentencepiece_model,
    write_json,
)

from isotok.errors import InputError, SourceError
from isotok.formats import read
from isotok.formats.ranks.known import ENCODINGS
from isotok.formats.ranks.named import read_encoding
from isotok.sarf import morpheme_map
from isotok.spec.byte_alphabet import spell

OLD = "b" * 40
TOKENIZER = json.dumps(document()).encode()
ASKED_BY_TRANSFORMERS = [
    "config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
]
VOCAB_TXT = b"[UNK]\n[CLS]\n[SEP]\na\n"


@pytest.fixture
def hub(host):
    """Serves `hub.tok` as the repo acme/tok."""
    host.tok = host.repos["acme/tok"] = {
        "tokenizer.json": TOKENIZER,
        "tokenizer_config.json": b'{"eos_token": "ab"}',
        "vocab.txt": VOCAB_TXT,
        "model.safetensors": b"weights",
        "text/tokenizer.json": TOKENIZER,
    }
    host.commits |= {"v1": OLD, "first": MAIN}
    return host


def fetched(hub):
    return {path.split("/", 5)[5] for _, path, _ in hub.requests if "/resolve/" in path}


def test_only_the_files_in_use_are_fetched_and_only_once(hub):
    spec = read("acme/tok")
    assert (spec.origin.revision, spec.config.named_tokens) == (MAIN, {"eos_token": "ab"})
    assert fetched(hub) == {"tokenizer.json", "tokenizer_config.json"}
    assert {token for _, _, token in hub.requests} == {"Bearer hf_test"}
    hub.requests.clear()
    assert read("acme/tok") == spec
    assert len(hub.requests) == 1


def test_a_moved_branch_and_revisions(hub):
    read("acme/tok")
    hub.commits["main"] = OLD
    hub.tok["tokenizer_config.json"] = b'{"eos_token": "abc"}'
    assert (
        read("acme/tok").config.named_tokens
        == read("acme/tok", revision="v1").config.named_tokens
        == {"eos_token": "abc"}
    )
    assert read("acme/tok", revision=MAIN).config.named_tokens == {"eos_token": "ab"}


def test_one_file_or_subfolder_of_a_repo(hub):
    assert read("acme/tok/vocab.txt").origin.format == "vocab.txt"
    assert (
        read("acme/tok/text").config.named_tokens
        == read("acme/tok/text/tokenizer.json").config.named_tokens
        == {}
    )


@pytest.mark.parametrize("source", ["acme/tok", "acme/tok/vocab.txt", "acme/tok/text"])
def test_a_warm_cache_needs_no_network(hub, monkeypatch, source):
    spec = read(source)
    hub.answer = lambda path: None
    assert read(source) == spec
    hub.requests.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert read(source) == spec
    assert hub.requests == []


def test_offline_a_cached_file_does_not_stand_in_for_tokenizer_json(hub, monkeypatch):
    read("acme/tok/vocab.txt")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(SourceError, match="HF_HUB_OFFLINE"):
        read("acme/tok")


def test_a_repo_without_tokenizer_json_works_offline_too(hub, monkeypatch):
    del hub.tok["tokenizer.json"]
    spec = read("acme/tok")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert read("acme/tok") == spec
    assert spec.origin.format == "vocab.txt"


@pytest.mark.parametrize("listed", [True, False])
def test_offline_a_file_that_was_never_fetched_does_not_pass_for_absent(hub, monkeypatch, listed):
    hub.tok["tokenizer_config.json"] = b'{"chat_template": "old"}'
    hub.tok["chat_template.jinja"] = b"new"
    if listed:
        snapshot_download("acme/tok", allow_patterns="*.json")
    else:
        for name in ("tokenizer.json", "tokenizer_config.json"):
            hf_hub_download("acme/tok", name)
    with monkeypatch.context() as offline:
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(SourceError, match=r"has a chat_template" if listed else "may have"):
            read("acme/tok")
    read("acme/tok")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert read("acme/tok").config.chat_templates == {"default": "new"}


@pytest.mark.parametrize("name", ["vocab.txt", "spiece.model", "other.model"])
def test_offline_a_whole_snapshot_is_enough(hub, monkeypatch, name):
    content = VOCAB_TXT if name == "vocab.txt" else sentencepiece_model()
    hub.repos["acme/tok"] = {name: content}
    folder = snapshot_download("acme/tok")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert read("acme/tok").model == read(folder).model


def test_no_network_fails_after_one_try(hub):
    hub.answer = lambda path: None
    with pytest.raises(SourceError, match="check the network"):
        read("acme/tok")
    assert len(hub.requests) == 1


@pytest.mark.parametrize(
    ("source", "revision", "message"),
    [
        ("acme/other", None, "does not serve it"),
        ("acme/tok", "v9", "no revision 'v9'"),
        ("acme/tok/none.json", None, "no file or folder none.json"),
        ("not a name", None, "not a valid hub name"),
        ("acme/tok", None, "acme/tok is gated"),
    ],
)
def test_hub_errors(hub, source, revision, message):
    hub.gated.add("acme/tok")
    with pytest.raises(SourceError, match=message) as caught:
        read(source, revision=revision)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "source",
    ["./tok", "/no/such", "out/tokenizer.json", "x.model", "out/", "acme/tok/../x", "a/file/x"],
)
def test_a_mistyped_path_is_not_sent_to_the_hub(hub, tmp_path, source):
    write_json(tmp_path / "a/file", {})
    with pytest.raises(SourceError, match="There is no file or folder"):
        read(source)
    assert hub.requests == []


@pytest.fixture
def publisher(host, tmp_path, monkeypatch):
    """Publishes a small rank file as r50k_base, and a small vocabulary as gpt2."""
    files = {
        "r50k_base": ("/r50k_base.tiktoken", rank_lines(b"ab")),
        "gpt2": ("/encoder.json", json.dumps(byte_vocab("ab", "<|endoftext|>")).encode()),
    }
    for name, (path, body) in files.items():
        digest = hashlib.sha256(body).hexdigest()
        known = replace(ENCODINGS[name], url=host.url + path, sha256=digest)
        monkeypatch.setitem(ENCODINGS, name, known)
        host.files[path] = body
    host.cache = tmp_path / "encodings"
    return host


def test_an_encoding_is_downloaded_once_into_tiktokens_cache(publisher, capfd):
    from tiktoken.load import load_tiktoken_bpe

    assert read("r50k_base").model.vocab == read("r50k_base").model.vocab == byte_vocab("ab")
    assert load_tiktoken_bpe(publisher.url + "/r50k_base.tiktoken")[b"ab"] == 256
    assert len(publisher.requests) == 1
    assert capfd.readouterr() == ("", "")


def test_gpt2s_ranks_leave_out_its_special_token(publisher):
    assert read_encoding("gpt2").model.vocab == byte_vocab("ab")


def test_a_damaged_cache_entry_is_fetched_again(publisher):
    spec = read("r50k_base")
    next(publisher.cache.iterdir()).write_bytes(rank_lines())
    assert read("r50k_base") == spec


def test_an_empty_cache_setting_keeps_nothing(publisher, monkeypatch, tmp_path):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    monkeypatch.chdir(tmp_path)
    assert read("r50k_base").model.vocab["ab"] == 256
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("answer", "message"),
    [((200, {}, b"other"), "published hash"), ((404, {}, b""), "404"), (None, "check the network")],
)
def test_a_failed_download_leaves_nothing(publisher, answer, message):
    publisher.answer = lambda path: answer
    with pytest.raises(SourceError, match=message):
        read("r50k_base")
    assert list(publisher.cache.glob("*")) == []


def test_an_unknown_encoding():
    with pytest.raises(InputError, match="choose from gpt2, r50k_base"):
        read_encoding("o300k")


def test_a_morpheme_map_is_fetched_and_cached(hub, monkeypatch):
    hub.tok["morf_map.json"] = b'{"ab": "\\ue000"}'
    spec = read("acme/tok")
    assert morpheme_map(spec) == {"ab": "\ue000"}
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert read("acme/tok") == spec


@pytest.mark.parametrize("sign", [None, "vocabulary", "config"])
def test_offline_with_a_cache_that_another_library_filled(hub, monkeypatch, sign):
    if sign == "vocabulary":
        model = {"type": "BPE", "vocab": byte_vocab(spell("\ue000".encode())), "merges": []}
        hub.tok["tokenizer.json"] = json.dumps(document(model=model)).encode()
    if sign == "config":
        hub.tok["tokenizer_config.json"] = b'{"morpheme_map": "morf_map.json"}'
    for name in ("tokenizer.json", "tokenizer_config.json"):
        hf_hub_download("acme/tok", name)
    for name in ASKED_BY_TRANSFORMERS:
        with pytest.raises(EntryNotFoundError):
            hf_hub_download("acme/tok", name)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    if sign is None:
        assert morpheme_map(read("acme/tok")) is None
    else:
        with pytest.raises(SourceError, match="load it once online"):
            read("acme/tok")
