"""S3, as a server on loopback plays it."""

import bz2
import gzip
import io
import logging
import os
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from moto.moto_server.werkzeug_app import create_backend_app
from support.command_line import isotok_cli
from support.pack_corpora import GPT2, documents, expected, jsonl, packed, read, write
from support.shared_data import load
from werkzeug.serving import make_server

import isotok
from isotok.io import storage

SECRET = "wJal/rXUt+nFEMI"
TEXTS = documents(300)


class Store:
    def __init__(self):
        self.requests, self.refused = [], lambda request: False
        self._app = create_backend_app("s3")
        self.server = make_server("127.0.0.1", 0, self._answer, threaded=True)

    def _answer(self, request, start):
        self.requests.append(request)
        if self.refused(request):
            start("403 Forbidden", [("Content-Length", "0")])
            return []
        return self._app(request, start)

    def uri(self, path):
        options = f"scheme=http&endpoint_override=127.0.0.1:{self.server.port}&region=us-east-1"
        return f"s3://KEY:{SECRET}@bucket/{path}?{options}&allow_bucket_creation=true"

    def put(self, path, content):
        storage.publish(write(Path("upload"), content), self.uri(path), "")


@pytest.fixture
def store(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    # Whatever a client would do with these explicit keys, it may ask no metadata address.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    caplog.set_level(logging.ERROR, "werkzeug")
    store = Store()
    thread = threading.Thread(target=store.server.serve_forever, args=[0.01])
    thread.start()
    storage.make_folder(store.uri(""))
    yield store
    store.server.shutdown()
    thread.join()


def test_a_corpus_is_packed_from_a_bucket_into_a_bucket(store):
    table = io.BytesIO()
    pq.write_table(pa.table({"text": TEXTS}), table, row_group_size=100)
    store.put("my%20corpus/100%25.jsonl", jsonl(TEXTS))
    store.put("my%20corpus/part-1.gz", gzip.compress(jsonl(TEXTS)))
    store.put("my%20corpus/_temporary/0/part-1.jsonl", jsonl(TEXTS))
    store.put("tables/a%20b.parquet", table.getvalue())
    inputs = [store.uri("my%20corpus"), store.uri("tables/a%20*.parquet")]

    def pack():
        store.requests.clear()
        isotok.pack.write(load(GPT2), inputs, store.uri("out"), shard_bytes=30_000)
        # A copy is limited to 5 GB.
        assert not any("HTTP_X_AMZ_COPY_SOURCE" in request for request in store.requests)
        return {r["PATH_INFO"] for r in store.requests if r["REQUEST_METHOD"] == "PUT"}

    pack()
    storage.remove(store.uri("out/00001.ids.npy"))
    assert {path[12:17] for path in pack() if path.endswith(".npy")} == {"00001"}
    for name in storage.files_under(store.uri("out"), hidden=True):
        write(Path("copy", name), storage.read(store.uri(f"out/{name}")))
    assert packed("copy") == expected(TEXTS * 3)
    assert not Path("copy/.unfinished").exists()
    assert "KEY" not in Path("copy/manifest.json").read_text()


@pytest.mark.parametrize("name", ["a.jsonl.bz2", "a.parquet"])
def test_a_failed_read_is_not_taken_for_a_damaged_file(store, name):
    table = io.BytesIO()
    pq.write_table(pa.table({"text": TEXTS}), table)
    store.put(name, table.getvalue() if "parquet" in name else bz2.compress(jsonl(TEXTS)))
    assert read(store.uri(name)) == TEXTS
    (source,) = isotok.corpus.find(store.uri(name))
    store.refused = lambda request: request["REQUEST_METHOD"] == "GET"
    with pytest.raises(isotok.SourceError, match="try again"):
        list(isotok.corpus.read(source))


@pytest.mark.parametrize("fault", ["", "&nonsense=1", "refused"])
def test_no_error_shows_a_secret(store, fault):
    store.refused = lambda request: fault == "refused"
    name = store.uri("missing.jsonl") + fault.replace("refused", "")
    result = isotok_cli("count", "-t", GPT2, "-f", name)
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert "bucket" in result.err
    assert not any(part in result.err for part in ["KEY", "wJal", "rXUt"])


def test_a_uri_leaves_the_environment_as_it_was(monkeypatch):
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED", raising=False)
    environment = dict(os.environ)
    # Arrow's file system in memory.
    assert storage.status("mock:///a") is None
    assert os.environ == environment
