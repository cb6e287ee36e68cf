"""A mapped tokenizer is the compiled one."""

import gc
import pickle
import random
import sys
from pathlib import Path

import pytest
from support import random_pipelines
from support.shared_data import VOCABULARIES, data_path, load, ntrex_documents, source

import isotok
from isotok.formats.ranks.known import ENCODINGS
from isotok.pack.identity import tokenizer_hash
from isotok.sources.locate import ENCODING_NAMES, locate

OPENED = []
sys.addaudithook(lambda event, args: event == "open" and OPENED and OPENED.append(args[0]))


def results(tok, texts):
    inputs = tok(texts, return_offsets_mapping=True, parse_special=True)
    ids = tok.encode_batch(texts).tolist()
    return inputs, ids, tok.decode_batch(ids), list(map(tok.normalize, texts)), repr(tok)


def cold_and_warm(name, texts, compiled, describe=lambda tok: tok.spec):
    """The first is gone before the second runs, so that a pointer into it would dangle."""
    cold = isotok.load(name)
    expected = results(cold, texts), describe(cold), pickle.dumps(cold)
    del cold
    gc.collect(0)
    compiled.clear()
    warm = isotok.load(name)
    assert (results(warm, texts), describe(warm), pickle.dumps(warm)) == expected
    assert results(pickle.loads(expected[2]), texts) == expected[0]
    assert compiled == []
    return warm


@pytest.mark.parametrize("name", [*VOCABULARIES, "vocab/chatglm3"])
def test_a_real_vocabulary(name, compiled):
    def describe(tok):
        return tok.spec, dict(tok.spec.config), tokenizer_hash(tok.spec)

    cold_and_warm(source(name), ntrex_documents(every=2000), compiled, describe)


@pytest.mark.parametrize("name", ["openai-community/gpt2", "google-t5/t5-small", "p50k_base"])
def test_the_saved_files_are_the_same(name, tmp_path):
    cold, warm = (isotok.load(source(name)).save(tmp_path / kind) for kind in ("cold", "warm"))
    assert list(map(Path.read_bytes, cold)) == list(map(Path.read_bytes, warm))


def test_a_sarf_pair(compiled):
    (folder,) = {path.parent for path in data_path("released").rglob("morf_map.json")}
    cold_and_warm(folder, ntrex_documents(every=2000), compiled)


@pytest.mark.parametrize("seed", range(60))
def test_a_random_pipeline(seed, compiled, tmp_path):
    rng = random.Random(seed)
    charsmap = load("google-t5/t5-small").spec.normalizers[0].charsmap
    description, contents = random_pipelines.pipeline(rng, charsmap)
    (tmp_path / "tokenizer.json").write_text(description, encoding="utf-8")
    texts = [random_pipelines.text(rng, 30, contents) for _ in range(40)]
    cold_and_warm(tmp_path, texts, compiled)


@pytest.mark.parametrize("name", ["openai/whisper-tiny", "google-t5/t5-small/spiece.model"])
def test_the_key_covers_every_file_that_is_read(name):
    found = locate(source(name), None)
    OPENED[:] = ["on"]
    isotok.formats.read(source(name))
    opened = {Path(path) for path in OPENED if isinstance(path, str | Path)}
    OPENED.clear()
    read = {path.name for path in opened if path.parent == found.path.parent}
    assert found.name in read and read <= set(found.read_names())


def test_every_encoding_is_known_by_name():
    assert {*ENCODING_NAMES, "gpt2"} == ENCODINGS.keys()
