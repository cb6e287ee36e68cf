"""`cost` and `pack` under Ctrl-C and in spawned workers."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from support.tokenizer_files import document

import isotok

TOKENIZER = json.dumps(document()).encode()


@pytest.mark.parametrize(
    ("corpus", "stalled"),
    [("built-in", "tokenizer.json"), ("built-in", "tokenizer.model"), ("ntrex", "ntrex.zip")],
    ids=["a tokenizer", "a file for the cross-check", "a corpus"],
)
def test_ctrl_c_ends_cost_during_a_download_that_never_ends(host, corpus, stalled):
    host.repos["acme/tok"] = {"tokenizer.json": TOKENIZER, "tokenizer.model": b"?"}
    serve, is_stalled, has_ended = host.answer, threading.Event(), threading.Event()

    def answer(path):
        if not path.endswith(stalled):
            return serve(path)
        is_stalled.set()
        has_ended.wait()
        return None

    host.answer = answer
    hub = {"HF_ENDPOINT": host.url, "HF_HUB_CACHE": "hub", "HF_HUB_OFFLINE": "0"}
    hub |= {"HF_HUB_ETAG_TIMEOUT": "3600", "XDG_CACHE_HOME": str(Path.cwd())}
    command = [sys.executable, "-m", "isotok", "cost", corpus, "-t", "acme/tok", "--out", "out"]
    with subprocess.Popen(command, env=os.environ | hub, stderr=subprocess.PIPE) as process:
        try:
            assert is_stalled.wait(120)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
        finally:
            process.kill()
            has_ended.set()
    assert not Path("out").exists()


@pytest.fixture(scope="module")
def worker():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield lambda *call, **options: pool.submit(*call, **options).result()


@pytest.fixture
def tokenizer(tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(TOKENIZER)
    return isotok.load(tmp_path)


def test_a_spawned_worker_writes_and_reads_a_pack(worker, tokenizer, tmp_path):
    (tmp_path / "a.txt").write_text("abcab")
    manifest = worker(isotok.pack.write, tokenizer, tmp_path / "a.txt", tmp_path / "out")
    pack = isotok.pack.open(tmp_path / "out")
    assert pack.manifest == manifest
    assert [ids.tolist() for ids in worker(list, pack)] == [[257, 256]]


def test_a_spawned_worker_measures_and_returns_its_errors(worker, tokenizer):
    corpus = isotok.cost.Corpus("two", {"en": ["abc"], "es": ["cab"]})
    report = worker(isotok.cost.measure, corpus, tokenizer, cross_check=False)
    assert [row.tokens for row in report.rows] == [1, 2]
    with pytest.raises(isotok.SourceError, match=r"^No tokenizer can be loaded\. There is no file"):
        worker(isotok.cost.measure, corpus, "./missing")
