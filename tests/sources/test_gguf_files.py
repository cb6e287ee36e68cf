"""A GGUF file in a hub repo, against a server on loopback."""

from threading import Thread

import pytest
from huggingface_hub import constants, hf_hub_download, scan_cache_dir
from support.gguf_files import NORMAL, small_bpe, write_gguf
from support.loopback import MAIN, Host

import isotok
from isotok.errors import FormatError, SourceError
from isotok.tokenizer import core_of

FILE = "acme/model/q4.gguf"
WEIGHTS = bytes(30 << 20)


@pytest.fixture
def hub(host, tmp_path):
    # The metadata takes several requests.
    filler = {"general.description": "x" * (3 << 20)}
    path = write_gguf(tmp_path / "built", other=filler, **small_bpe({"last": NORMAL}))
    host.model = host.repos["acme/model"] = {
        "README.md": b"About",
        "q4.gguf": path.read_bytes() + WEIGHTS,
        "mmproj-f16.gguf": b"GGUF",
    }
    return host


def downloads(hub):
    return [request for request in hub.requests if "/resolve/" in request[1]]


@pytest.mark.parametrize("source", [FILE, "acme/model"])
def test_only_the_metadata_is_fetched_and_only_once(hub, monkeypatch, source):
    tok = isotok.load(source)
    assert (tok.encode("abc"), tok.vocab_size, tok.spec.origin.revision) == ([257], 259, MAIN)
    assert 3 << 20 < hub.bytes_served < 5 << 20
    assert {token for _, _, token in downloads(hub)} == {"Bearer hf_test"}
    hub.requests.clear()
    assert core_of(isotok.load(source)).key == core_of(tok).key
    assert not downloads(hub)
    hub.answer = lambda path: None
    assert isotok.load(source).spec == tok.spec
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setenv("ISOTOK_CACHE_MB", "0")
    assert isotok.load(source).spec == tok.spec


def test_the_hubs_client_is_not_misled(hub):
    isotok.load(FILE)
    assert not scan_cache_dir(constants.HF_HUB_CACHE).warnings
    with open(hf_hub_download("acme/model", "q4.gguf"), "rb") as file:  # noqa: PTH123
        assert file.read() == hub.model["q4.gguf"]


def test_a_downloaded_model_is_used(hub):
    path = hf_hub_download("acme/model", "q4.gguf")
    hub.requests.clear()
    assert isotok.load(FILE).spec.origin.files == (path,)
    assert not downloads(hub)


def test_a_redirect_to_a_server_that_ignores_ranges(hub):
    hub.files["/blob"], hub.serves_ranges, answer = hub.model["q4.gguf"], False, hub.answer
    hub.answer = lambda path: (302, {"Location": "/blob"}, b"") if "q4" in path else answer(path)
    assert isotok.load(FILE).vocab_size == 259


def test_the_token_does_not_follow_a_redirect_to_another_server(hub):
    with Host() as store:
        Thread(target=store.serve_forever, args=(0.01,), daemon=True).start()
        store.files["/blob"], answer = hub.model["q4.gguf"], hub.answer
        moved = 302, {"Location": f"{store.url}/blob"}, b""
        hub.answer = lambda path: moved if "q4" in path else answer(path)
        assert isotok.load(FILE).vocab_size == 259
        store.shutdown()
    assert {token for _, _, token in store.requests} == {None}


@pytest.mark.parametrize("name", ["..\\outside.gguf", "C:outside.gguf"])
def test_a_name_that_would_leave_the_cache(hub, name):
    hub.model[name] = hub.model.pop("q4.gguf")
    with pytest.raises(SourceError, match="would lie outside"):
        isotok.load("acme/model")


def test_a_moved_branch(hub, tmp_path, monkeypatch):
    isotok.load(FILE)
    hub.commits["main"] = "b" * 40
    hub.model["q4.gguf"] = write_gguf(tmp_path / "new", **small_bpe()).read_bytes()
    assert isotok.load(FILE).vocab_size == 258
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert isotok.load(FILE).vocab_size == 258
    assert isotok.load(FILE, revision=MAIN).vocab_size == 259


def test_several_models_and_a_split_one(hub):
    hub.model["q8.gguf"] = hub.model["big/m-00001-of-00002.gguf"] = hub.model["q4.gguf"]
    hub.model["big/m-00002-of-00002.gguf"] = b"GGUF"
    isotok.load(FILE)
    with pytest.raises(SourceError, match=r"q4.gguf, q8.gguf\); name one file"):
        isotok.load("acme/model")
    for source in ("acme/model/big", "acme/model/big/m-00002-of-00002.gguf"):
        assert isotok.load(source).encode("abc") == [257]


def test_a_failure_keeps_nothing(hub):
    whole, answer = hub.model["q4.gguf"], hub.answer
    hub.model["q4.gguf"] = whole[: 2 << 20]
    with pytest.raises(FormatError, match=f"{FILE} ends inside its metadata"):
        isotok.load(FILE)
    hub.model["q4.gguf"], hub.gated = whole, {"acme/model"}
    with pytest.raises(SourceError, match="gated"):
        isotok.load(FILE)
    hub.answer, hub.gated = lambda path: None if "q4" in path else answer(path), set()
    with pytest.raises(SourceError, match="cannot be downloaded"):
        isotok.load(FILE)
    hub.answer = answer
    assert isotok.load(FILE).vocab_size == 259
