"""The files of a pack, read without isotok, and the tokenizer's hash."""

import json
import pickle
import struct
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
import xxhash
from support.pack_corpora import GPT2, documents, expected, jsonl, packed, write
from support.shared_data import load

import isotok
from isotok.pack import tokenizer_hash
from isotok.spec import AddedToken, Origin, UnicodeForm

XLMR = "FacebookAI/xlm-roberta-base"
TEXTS = ["", *documents(50), *documents(2, longest=900, seed=2), ""]


def pack(name=GPT2, texts=TEXTS, **options):
    return isotok.pack.write(load(name), write(Path("a.jsonl"), jsonl(texts)), "out", **options)


@pytest.mark.parametrize(("name", "dtype"), [(GPT2, "<u2"), (XLMR, "<u4")])
def test_npy(name, dtype):
    manifest, rows = pack(name), expected(TEXTS, name)
    ids, starts = np.load("out/00000.ids.npy"), np.load("out/00000.starts.npy")
    assert (ids.dtype, starts.dtype, np.dtype(manifest["dtype"])) == (dtype, "<i8", dtype)
    assert ids.tolist() == list(chain(*rows))
    assert starts.tolist() == [0, *accumulate(map(len, rows))]
    assert manifest == json.loads(Path("out/manifest.json").read_bytes())
    assert (manifest["isotok_pack"], manifest["documents"], manifest["tokens"]) == (1, 54, len(ids))
    for file in manifest["shards"][0]["files"]:
        content = Path("out", file["name"]).read_bytes()
        assert (file["bytes"], file["xxh128"]) == (len(content), xxhash.xxh128_hexdigest(content))


@pytest.mark.parametrize(("name", "code", "letter"), [(GPT2, 8, "H"), (XLMR, 4, "i")])
def test_megatron(name, code, letter):
    """The layout of megatron/core/datasets/indexed_dataset.py in Megatron-LM."""
    pack(name, format="megatron")
    rows = expected(TEXTS, name)
    sequences = [struct.pack(f"<{len(row)}{letter}", *row) for row in rows]
    count = len(rows)
    assert Path("out/00000.bin").read_bytes() == b"".join(sequences)
    assert Path("out/00000.idx").read_bytes() == (
        b"MMIDIDX\x00\x00"
        + struct.pack("<QBQQ", 1, code, count, count + 1)
        + struct.pack(f"<{count}i", *map(len, rows))
        + struct.pack(f"<{count}q", 0, *accumulate(map(len, sequences[:-1])))
        + struct.pack(f"<{count + 1}q", *range(count + 1))
    )


@pytest.mark.usefixtures("small_blocks")
def test_parquet_continues_a_long_document_on_further_rows():
    pack(format="parquet")
    rows = [
        {"input_ids": ids[start : start + 500], "continues": start > 0}
        for ids in expected(TEXTS)
        for start in range(0, len(ids) or 1, 500)
    ]
    assert len(rows) > len(TEXTS)
    assert pq.read_table("out/00000.parquet").to_pylist() == rows


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("layout", ["npy", "megatron", "parquet"])
def test_documents_are_read_back_by_index(layout):
    pack(format=layout, shard_bytes=40)
    opened, rows = isotok.pack.open("out"), expected(TEXTS)
    assert packed("out") == rows
    assert pickle.loads(pickle.dumps(opened))[np.int64(-2)].tolist() == rows[-2]
    with pytest.raises(IndexError):
        opened[len(rows)]
    opened.verify()
    path = Path("out", opened.manifest["shards"][0]["files"][-1]["name"])
    path.write_bytes(path.read_bytes()[:-1] + b"\x55")
    with pytest.raises(isotok.FormatError, match=path.name):
        opened.verify()
    path.write_bytes(b"")
    with pytest.raises(isotok.FormatError, match=path.name):
        isotok.pack.open("out")


def test_an_unfinished_or_newer_pack_is_refused():
    with pytest.raises(isotok.SourceError, match="run again"):
        isotok.pack.open(".")
    Path("manifest.json").write_text('{"isotok_pack": 3}')
    with pytest.raises(isotok.UnsupportedError, match="version 3"):
        isotok.pack.open(".")


@pytest.mark.parametrize(
    ("name", "pinned"),
    [
        (GPT2, "aa18cd1264eda9d6"),
        ("google-t5/t5-small", "9030139513451e67"),
        ("google-t5/t5-small/spiece.model", "e26eb1b72b65306c"),
        ("google-bert/bert-base-uncased", "7bc5a298bbf91140"),
    ],
)
def test_the_hash_never_changes(name, pinned):
    """Packs store it, so a new value makes each of them look like another tokenizer's."""
    assert tokenizer_hash(load(name).spec).startswith(f"sha256:{pinned}")
    load(name).save("copy")
    assert tokenizer_hash(isotok.load("copy").spec) == tokenizer_hash(load(name).spec)


def test_a_warm_load_finds_the_hash_in_the_cache(monkeypatch):
    write(Path("a.jsonl"), jsonl(TEXTS))
    first = isotok.pack.write(isotok.load(GPT2), "a.jsonl", "first")["tokenizer"]
    edited = isotok.pack.write(isotok.load(GPT2).with_tokens(["<new>"]), "a.jsonl", "edited")
    assert edited["tokenizer"]["hash"] != first["hash"] == tokenizer_hash(load(GPT2).spec)
    monkeypatch.setattr("isotok.pack.identity.tokenizer_hash", lambda spec: "made anew")
    assert isotok.pack.write(isotok.load(GPT2), "a.jsonl", "warm")["tokenizer"] == first
    monkeypatch.setenv("ISOTOK_CACHE_MB", "0")
    uncached = isotok.pack.write(isotok.load(GPT2), "a.jsonl", "off")
    assert uncached["tokenizer"]["hash"] == "made anew"


def test_the_hash_follows_what_decides_ids():
    spec = load(GPT2).spec
    model = spec.model
    reordered = replace(model, vocab=dict(reversed(model.vocab.items())))
    same = replace(spec, model=reordered, origin=Origin("elsewhere"), config={}, decoders=None)
    assert tokenizer_hash(same) == tokenizer_hash(spec)
    others = [
        replace(spec, model=replace(model, merges=model.merges[::-1])),
        replace(spec, model=replace(model, vocab={**model.vocab, "!": 1, '"': 0})),
        replace(spec, model=replace(model, ignore_merges=True)),
        replace(spec, added_tokens=(*spec.added_tokens, AddedToken(50257, "new"))),
        replace(spec, normalizers=(UnicodeForm("NFC"),)),
        replace(spec, pre_tokenizers=()),
    ]
    assert len({tokenizer_hash(each) for each in [spec, *others]}) == 7
