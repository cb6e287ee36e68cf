"""Packs that a release stored open whole, and a rerun accepts and repairs them."""

import json
import shutil
from pathlib import Path

import pytest
from support.pack_corpora import contents, packed
from support.shared_data import data_path

import isotok

pytestmark = pytest.mark.parametrize("layout", ["npy", "megatron", "parquet"])


@pytest.fixture(autouse=True)
def _released(layout):
    root = data_path("released/f8ecc5a")
    for name, copy in [("plain", "plain"), (f"pack-{layout}", "out")]:
        shutil.copytree(root / name, copy, copy_function=shutil.copyfile)
        Path(copy).chmod(0o755)
    for name in ["corpus.jsonl", "expected.json"]:
        shutil.copyfile(root / name, name)


def rerun(layout):
    tokenizer = isotok.load("plain")
    isotok.pack.write(
        tokenizer, "corpus.jsonl", "out", format=layout, eos="<|end|>", shard_bytes=60_000
    )


def test_it_opens_as_it_did(layout):
    count, samples = json.loads(Path("expected.json").read_bytes())[f"pack-{layout}"]
    isotok.pack.open("out").verify()
    rows = packed("out")
    assert (len(rows), rows[0], rows[-1]) == (count, samples[0], samples[-1])
    assert samples[1] in rows
    with Path("corpus.jsonl").open("rb") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    assert rows == [[*ids, 1499] for ids in isotok.load("plain").encode_batch(texts).tolist()]


def test_a_rerun_leaves_it_untouched(layout):
    def times():
        return [path.stat().st_mtime_ns for path in sorted(Path("out").glob("0*"))]

    before = contents("out"), times()
    rerun(layout)
    assert (contents("out"), times()) == before


def test_a_rerun_repairs_it(layout):
    before, rows = contents("out"), packed("out")
    shards = sorted(Path("out").glob("0*"))
    shards[0].write_bytes(bytes(shards[0].stat().st_size))
    shards[-1].unlink()
    rerun(layout)
    isotok.pack.open("out").verify()
    assert packed("out") == rows
    # Parquet's bytes follow pyarrow's version.
    assert layout == "parquet" or contents("out") == before
