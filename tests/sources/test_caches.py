"""Every kind of download, with a cache that is read-only or a network that is gone."""

import hashlib
import io
import json
import multiprocessing
import os
import socket
import tempfile
import threading
import zipfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub import constants
from support.tokenizer_files import document, rank_lines

import isotok
from isotok.formats.ranks.known import ENCODINGS

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")

FROM_THE_HUB = ["acme/tok", "flores+"]
FROM_A_URL = ["r50k_base", "ntrex"]
NOBODY = 65534


@pytest.fixture
def tmp_path():
    """In place of pytest's own, which no other user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(autouse=True)
def _published(host, monkeypatch):
    host.repos["acme/tok"] = {"tokenizer.json": json.dumps(document()).encode()}
    host.repos["openlanguagedata/flores_plus"] = {
        f"devtest/{tag}.jsonl": b'{"id": 1, "text": "%b"}' % tag.encode() for tag in ("eng", "hin")
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for tag in ("eng", "hin"):
            archive.writestr(f"NTREX-main/NTREX-128/{tag}.txt", tag)
    host.files = {"/ntrex.zip": content.getvalue(), "/ranks": rank_lines(b"ab")}
    digest = hashlib.sha256(host.files["/ranks"]).hexdigest()
    known = replace(ENCODINGS["r50k_base"], url=f"{host.url}/ranks", sha256=digest)
    monkeypatch.setitem(ENCODINGS, "r50k_base", known)


def works(name):
    if name in ("flores+", "ntrex"):
        return isotok.cost.read_corpus(name).texts == {"eng": ["eng"], "hin": ["hin"]}
    return isotok.load(name).encode("ab") == [256]


def _leave_root():
    if os.getuid() == 0:
        os.setuid(NOBODY)


def works_read_only(name, folder):
    """Permissions do not bind root, so a fork becomes another user.

    That user may be unable to import anything, so `works` must have run before.
    """
    for path in (folder, *folder.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _leave_root) as child:
        return child.submit(works, name).result()


def empty_caches(name, folder):
    assert works(name)
    for cache in list(folder.iterdir()):
        cache.rename(folder / f"earlier-{cache.name}")


@pytest.mark.parametrize("name", FROM_THE_HUB + FROM_A_URL)
def test_a_warm_read_only_cache_serves_another_user(host, tmp_path, name):
    assert works(name)
    host.requests.clear()
    assert works_read_only(name, tmp_path)
    assert all(path.startswith("/api/") for _, path, _ in host.requests)


@pytest.mark.parametrize("name", FROM_THE_HUB)
def test_a_read_only_cache_serves_its_commit_after_the_branch_has_moved(host, tmp_path, name):
    assert works(name)
    host.commits["main"] = "b" * 40
    assert works_read_only(name, tmp_path)


@pytest.mark.parametrize("name", FROM_A_URL)
def test_a_cold_read_only_cache_costs_only_the_download(tmp_path, name):
    empty_caches(name, tmp_path)
    assert works_read_only(name, tmp_path)


@pytest.mark.parametrize("name", FROM_THE_HUB)
def test_a_cold_read_only_hub_cache_is_named_as_the_cause(tmp_path, name):
    empty_caches(name, tmp_path)
    with pytest.raises(isotok.SourceError, match=r"Permission denied.*set HF_HOME"):
        works_read_only(name, tmp_path)


@pytest.fixture(params=["Connection refused", "timed out"])
def outage(request, host, monkeypatch):
    """A call that takes the network away, and returns what an error should then say."""
    ended = threading.Event()

    def begin():
        if request.param == "timed out":
            monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.2)
            monkeypatch.setattr("isotok.sources.downloads._TIMEOUT_SECONDS", 0.2)
            host.answer = lambda path: ended.wait() and None
        else:
            host.shutdown()
            host.server_close()
            # Bound but not listening, so that nothing else can take the port.
            closed.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            closed.bind(host.server_address)
        return request.param

    with socket.socket() as closed:
        yield begin
    ended.set()


@pytest.mark.parametrize("name", FROM_THE_HUB + FROM_A_URL)
def test_a_warm_cache_needs_no_network(outage, name):
    assert works(name)
    outage()
    assert works(name)


@pytest.mark.parametrize("name", FROM_THE_HUB + FROM_A_URL)
def test_a_cold_cache_without_a_network_fails_after_one_try(host, outage, name):
    cause = outage()
    with pytest.raises(isotok.SourceError, match=rf"\({cause}\); check the network"):
        works(name)
    assert len(host.requests) <= 1


@pytest.fixture
def cache_calls(host, monkeypatch):
    """The names of the hub's functions that look at a whole repo, as they are called."""
    host.repos["acme/tok"] |= {"tokenizer_config.json": b"{}", "config.json": b"{}"}
    calls = []
    for name in ("get_cached_repo_tree", "snapshot_download"):

        def recorded(*arguments, call=getattr(huggingface_hub, name), **options):  # noqa: B008
            calls.append(call.__name__)
            return call(*arguments, **options)

        monkeypatch.setattr(huggingface_hub, name, recorded)
    return calls


def test_a_warm_load_reads_the_listing_once(cache_calls, monkeypatch):
    monkeypatch.setenv("ISOTOK_CACHE_MB", "0")
    assert works("acme/tok")
    cache_calls.clear()
    assert works("acme/tok")
    assert cache_calls == ["get_cached_repo_tree"]
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert works("acme/tok")
    assert cache_calls.count("get_cached_repo_tree") == 2


def test_a_listing_that_cannot_be_had_is_asked_for_once(host, cache_calls):
    answer = host.answer
    host.answer = lambda path: (404, {}, b"") if "/tree/" in path else answer(path)
    assert works("acme/tok")
    assert sum("/tree/" in path for _, path, _ in host.requests) == 1
