"""0.1.0 let plain text yield `<|fim_prefix|>`. No pack may hold both that reading and today's."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.pack_corpora import contents, packed, write
from support.shared_data import load

import isotok

TEXTS = ["a <|fim_prefix|> b", "nothing of a kind!", "c <|fim_prefix|> d"]
LINES = [json.dumps({"text": text}).encode() + b"\n" for text in TEXTS]
# What 0.1.0 left of them when it was stopped after one shard.
RELEASED_IDS = [64, 220, 151659, 293]
RECIPE = {
    "isotok_pack": 1,
    "format": "npy",
    "dtype": "uint32",
    "tokenizer": {
        "hash": "sha256:8521790459198b65afd47174d64053417545df147c633a7104b270e82760b765",
        "vocab_size": 151669,
        "source": "qwen3",
    },
    "settings": {
        "field": "text",
        "parse_special": False,
        "ids_before": [],
        "ids_after": [],
        "shard_bytes": 31,
    },
    "inputs": [{"name": "a.jsonl", "format": "jsonl", "bytes": 93}],
    "modified": [1798897998329363937],
}
RECEIPT = {
    "documents": 1,
    "tokens": 4,
    "files": [
        {"name": "00000.ids.npy", "bytes": 144, "xxh128": "04357252d51479a8b8d53554d94470cf"},
        {"name": "00000.starts.npy", "bytes": 144, "xxh128": "501fa7a1f45fc017b173bd586761c28d"},
    ],
    "input_xxh128": "8892edf2cf8edf9c74ec3d1739c05b31",
    "lines": 1,
    "lines_before": 0,
    "skipped_count": 0,
    "skipped": [],
}


def pack(folder="out", **options):
    return isotok.pack.write(load("vocab/qwen3"), "a.jsonl", folder, shard_bytes=31, **options)


@pytest.fixture(autouse=True)
def _released_shard():
    write(Path("a.jsonl"), LINES[0])
    pack(parse_special=True)
    Path("out/manifest.json").unlink()
    assert np.load("out/00000.ids.npy").tolist() == RELEASED_IDS
    assert all(isotok.pack.manifest.is_intact("out", file) for file in RECEIPT["files"])


def assert_is_as_if_new():
    assert packed("out") == load("vocab/qwen3").encode_batch(TEXTS).tolist()
    assert not any(151659 in ids for ids in packed("out"))
    pack("whole")
    assert contents("out") == contents("whole")


@pytest.mark.parametrize("stops_again", [False, True])
def test_an_unfinished_pack_ends_with_one_reading(stops_again):
    write(Path("out/.unfinished/recipe.json"), json.dumps(RECIPE).encode())
    write(Path("out/.unfinished/0.json"), json.dumps(RECEIPT).encode())
    if stops_again:
        write(Path("a.jsonl"), b"".join(LINES[:2]) + b"{\n")
        with pytest.raises(isotok.InputError, match="line 3"):
            pack()
    write(Path("a.jsonl"), b"".join(LINES))
    pack()
    assert_is_as_if_new()


def test_a_finished_pack_stays_as_it_is_until_it_grows():
    inputs = [{"name": "a.jsonl", "format": "jsonl", "bytes": 31}]
    totals = {"documents": 1, "tokens": 4, "skipped_count": 0, "shards": [RECEIPT]}
    write(Path("out/manifest.json"), json.dumps(RECIPE | totals | {"inputs": inputs}).encode())
    before = contents("out")
    pack()
    assert contents("out") == before
    assert packed("out") == [RELEASED_IDS]
    inputs[0]["path"] = "../a.jsonl"
    write(Path("out/manifest.json"), json.dumps(RECIPE | totals | {"inputs": inputs}).encode())
    write(Path("a.jsonl"), b"".join(LINES))
    pack()
    assert_is_as_if_new()
