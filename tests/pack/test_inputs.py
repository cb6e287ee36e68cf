"""Every kind of input gives the ids that encoding each document whole gives."""

import csv
import gzip
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.command_line import isotok_cli
from support.pack_corpora import GPT2, contents, documents, expected, jsonl, packed, write
from support.shared_data import data_path, load, ntrex_documents, source

import isotok
from isotok.corpus import Texts
from isotok.corpus.compression import zstd

pytestmark = pytest.mark.usefixtures("small_blocks")
TEXTS = documents(150) + documents(3, longest=2000, seed=1) + [""]


def pack(inputs, name=GPT2, folder="out", **options):
    return isotok.pack.write(load(name), inputs, folder, **options)


def failure(*args):
    result = isotok_cli("pack", "-t", GPT2, "-o", "out", *args)
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert not Path("out/manifest.json").exists()
    return result.err


def in_two_frames(compress):
    content = jsonl(TEXTS)
    return compress(content[:999]) + compress(content[999:])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", jsonl(TEXTS)),
        ("a.NDJSON", b"\xef\xbb\xbf" + jsonl(TEXTS).replace(b"\n", b"\r\n\r\n").rstrip()),
        ("a.json.gz", in_two_frames(gzip.compress)),
        ("a.jsonl.zst", in_two_frames(zstd.compress)),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("shard_bytes", [1000, 1 << 30])
def test_jsonl(name, content, shard_bytes):
    pack(write(Path(name), content), shard_bytes=shard_bytes)
    assert packed("out") == expected(TEXTS)


def test_a_shard_may_begin_at_any_byte():
    texts = ["a", "", "bc" * 200, "d"]
    path = write(Path("a.jsonl"), b"".join(b'{"text":"%b"}\n' % text.encode() for text in texts))
    for size in [11, 12, 13, 24, 25, 26, 257]:
        pack(path, folder=str(size), shard_bytes=size)
        assert packed(str(size)) == expected(texts)


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.binary(), pa.dictionary(pa.int32(), pa.string())]
)
def test_parquet(kind):
    table = pa.table({"n": range(len(TEXTS)), "body": pa.array(TEXTS).cast(kind)})
    pq.write_table(table, "a.parquet", row_group_size=20)
    assert len(pack("a.parquet", field="body", shard_bytes=9000)["shards"]) > 2
    assert packed("out") == expected(TEXTS)


def test_parquet_without_rows_or_without_the_column():
    pq.write_table(pa.table({"text": pa.array([], pa.string()), "n": pa.array([], "int8")}), "a.pq")
    assert "nothing to pack" in failure("a.pq")
    assert "only text, n; name the text with --field" in failure("a.pq", "--field", "body")
    assert "holds int8" in failure("a.pq", "--field", "n")


@pytest.mark.parametrize(
    "name",
    [
        GPT2,
        "vocab/qwen3",
        "vocab/llama2",
        "vocab/mistral/tokenizer.model.v1",
        "google-t5/t5-small",
        "google-bert/bert-base-uncased",
    ],
)
@pytest.mark.parametrize("special", [False, True])
def test_long_documents_in_any_script_are_cut_exactly(name, special):
    texts = ["".join(ntrex_documents(every=500)), *TEXTS]
    write(Path("a.txt"), b"\xef\xbb\xbf" + texts[0].encode())
    write(Path("b.jsonl"), jsonl(texts))
    options = {"add_special_tokens": special, "parse_special": special}
    pack(["a.txt", "b.jsonl"], name, **options)
    wanted = expected(texts[:1] + texts, name, **options)
    assert packed("out") == wanted
    counts = list(isotok.pack.count(load(name), "b.jsonl", **options))
    total = sum(map(len, wanted[1:]))
    assert counts == [("b.jsonl", "jsonl", len(texts), total, len("".join(texts)), 0)]


def test_the_end_token_comes_only_from_eos():
    texts = ["", "a<|endoftext|>b", "", "c " * 900]
    pack(write(Path("a.jsonl"), jsonl(texts)), eos=True)
    assert packed("out") == [[*ids, 50256] for ids in expected(texts)]
    assert sum(ids.count(50256) for ids in packed("out")) == len(texts)
    pack("a.jsonl", "google-t5/t5-small", "t5", eos=True, add_special_tokens=True)
    assert packed("t5") == expected(texts, "google-t5/t5-small", add_special_tokens=True)
    with pytest.raises(isotok.InputError, match="names no end token"):
        pack("a.jsonl", "google-bert/bert-base-uncased", "bert", eos=True)


@pytest.mark.parametrize("prefix", ["", "file://"])
def test_order_is_that_of_the_arguments_and_then_of_names(tmp_path, prefix):
    for name in ["c/b.txt", "c/a/z.md", "c/.git/x", "c/_SUCCESS", "g/2.txt", "g/s/1.txt", "g/x.md"]:
        write(Path(name), name.encode())
    write(Path("odd[1].txt.gz"), gzip.compress(b"odd"))
    inputs = [f"{prefix}{tmp_path}/{name}" for name in ["odd[1].txt.gz", "g/**/*.txt", "c"]]
    for _ in range(2):
        pack(inputs, folder=f"{prefix}{tmp_path}/c/out")
        assert packed("c/out") == expected(["odd", "g/2.txt", "g/s/1.txt", "c/a/z.md", "c/b.txt"])


def test_bad_records_stop_the_run_or_are_listed():
    long = json.dumps({"text": "word " * 900}).encode()
    uncut = json.dumps({"text": "start " * 200 + "a" * 9000 + " end" * 200}).encode()
    bad = {40: b"{", 41: long[:-1], 90: uncut, 91: uncut + b"}", 153: long + b"x"}
    lines = jsonl(TEXTS).split(b"\n")
    write(Path("a.jsonl"), b"\n".join(bad.get(n, line) for n, line in enumerate(lines)))
    pq.write_table(pa.table({"text": [b"ok", b"ok", None, b"\xff"]}), "c.pq", row_group_size=1)
    assert "a.jsonl, line 41: " in failure("a.jsonl", "--shard-mb", "0.002")
    arguments = ["pack", "-t", GPT2, "-o", "out", "a.jsonl", "--shard-mb", "0.002", "--skip-bad"]
    assert "left out 5 bad records" in isotok_cli(*arguments).err
    good = expected([text for n, text in enumerate(TEXTS) if n not in bad])
    assert packed("out") == good
    for size in [900, 900, 1 << 30]:
        manifest = pack(["a.jsonl", "c.pq"], GPT2, str(size), skip_bad=True, shard_bytes=size)
        skipped = [record for shard in manifest["shards"] for record in shard["skipped"]]
        places = [("a.jsonl", n + 1) for n in bad] + [("c.pq", 3), ("c.pq", 4)]
        assert [(record["file"], record["line"]) for record in skipped] == places
        assert "allows no cut" in skipped[2]["reason"]
        assert packed(str(size)) == good + expected(["ok", "ok"])
    # Counting has no limit on uncut text.
    counted = isotok_cli("count", "-t", GPT2, "-f", "a.jsonl", "--skip-bad")
    assert counted.out == f"{sum(map(len, good + expected([json.loads(uncut)['text']])))}\n"
    assert "a.jsonl, line 41: " in isotok_cli("count", "-t", GPT2, "-f", "a.jsonl").err


@pytest.mark.parametrize(
    ("files", "args", "named"),
    [
        ({}, ["none.jsonl"], "none.jsonl: No such file"),
        ({}, ["*.jsonl"], "no input files for *.jsonl"),
        ({}, ["-"], "only once"),
        ({}, ["nowhere://a/b"], "Arrow cannot open"),
        ({"a.jsonl": b"\n"}, ["a.jsonl"], "nothing to pack"),
        ({"a.jsonl": b'{"body":""}'}, ["a.jsonl"], "only body; name the text with --field"),
        ({"a.jsonl": b'{"body":""}'}, ["a.jsonl", "--skip-bad"], "every record is bad"),
        ({"d/a.jsonl": b"", "d/README.md": b""}, ["d"], "different kinds"),
        ({"a.txt": b"a" * 9000}, ["a.txt"], "allows no cut"),
        ({"a.jsonl.gz": gzip.compress(jsonl(TEXTS))[:-9]}, ["a.jsonl.gz", "--skip-bad"], "as gzip"),
        ({"a.jsonl.zst": zstd.compress(jsonl(TEXTS))[:-9]}, ["a.jsonl.zst"], "as zstd"),
        ({"a.parquet": b"PAR1"}, ["a.parquet"], "as Parquet"),
        ({"a.txt": b"a", "out/mine": b""}, ["a.txt"], "holds other files"),
        ({"out/a.txt": b"a"}, ["out/a.txt"], "in the output folder"),
        ({"a.txt": b"a"}, ["a.txt", "--eos-token", "<end>"], "no token '<end>'"),
        ({"a.txt": b"a"}, ["a.txt", "--address", "auto"], "--engine ray"),
    ],
    ids=range(16),
)
def test_what_cannot_be_packed_is_named(files, args, named):
    for name, content in files.items():
        write(Path(name), content)
    assert named in failure(*args)
    assert all(Path(name).read_bytes() == content for name, content in files.items())


def test_count_takes_the_same_inputs():
    write(Path("data/a.jsonl.gz"), gzip.compress(jsonl(TEXTS)))
    write(Path("data/b.jsonl"), jsonl(["one two"]))
    tokens = sum(map(len, expected(TEXTS)))
    lines = f"{tokens}\tdata/a.jsonl.gz\n2\tdata/b.jsonl\n{tokens + 2}\ttotal\n"
    for corpus in ["data", "data/*.jsonl*"]:
        assert isotok_cli("count", "-t", GPT2, "-f", corpus).out == lines
        assert "pass --file" in isotok_cli("count", "-t", GPT2, corpus).err
    piped = isotok_cli(
        "count", "-t", GPT2, "--input-format", "jsonl", "--json", stdin=jsonl(["a b"])
    )
    assert json.loads(piped.out) == {
        "input": "standard input",
        "tokens": 2,
        "chars": 3,
        "documents": 1,
    }


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("b.txt", b"fine\n" * 900 + b"caf\xe9", "byte 0xE9 on line 901"),
        ("b.jsonl", jsonl(TEXTS).decode().encode("utf-16"), "every record is bad"),
        ("b.json", json.dumps([{"text": text} for text in TEXTS]).encode(), "one JSON array"),
        ("b.jsonl", b'{"body": "a"}\n' * 900, "no field 'text'"),
        ("b.csv", b'text\na\n"b\nc\nd\n', "from line 3 on"),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("shard_mb", ["0.002", "256"])
def test_skip_bad_drops_no_whole_file(name, content, named, shard_mb):
    inputs = [write(Path("a.jsonl"), jsonl(["good"])), write(Path(name), content), "--skip-bad"]
    assert named in failure(*inputs, "--shard-mb", shard_mb)
    counted = isotok_cli("count", "-t", GPT2, "-f", *inputs)
    assert counted.status == 1 and named in counted.err


def test_a_table_is_packed_by_its_column():
    with Path("a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("", "body"), *enumerate(TEXTS)])
    pack("a.csv", field="body")
    assert packed("out") == expected(TEXTS)


@pytest.mark.parametrize(
    "given", [lambda: Texts(iter(TEXTS)), lambda: ({"text": text} for text in TEXTS)]
)
def test_an_iterable_gives_the_shards_that_a_rerun_keeps(given):
    assert len(pack(given(), shard_bytes=9000)["shards"]) > 2
    assert packed("out") == expected(TEXTS)
    before = contents("out")
    pack(given(), shard_bytes=9000)
    with pytest.raises(isotok.InputError, match="other text"):
        pack(Texts(TEXTS[::-1]), shard_bytes=9000)
    assert contents("out") == before
    (count,) = isotok.pack.count(load(GPT2), given())
    assert (count.documents, count.tokens) == (len(TEXTS), sum(map(len, expected(TEXTS))))


def test_bad_items_of_an_iterable_keep_their_numbers():
    items = Texts(["a", None, "\ud83d", {"body": "b"}, "c"])
    with pytest.raises(isotok.InputError, match="the texts, item 2: "):
        pack(items)
    (shard,) = pack(items, skip_bad=True)["shards"]
    assert [record["line"] for record in shard["skipped"]] == [2, 3, 4]
    assert "NoneType" in shard["skipped"][0]["reason"]
    assert "lone surrogate" in shard["skipped"][1]["reason"]
    assert packed("out") == expected(["a", "c"])


def test_a_long_text_under_a_tokenizer_without_cuts(monkeypatch, tmp_path):
    monkeypatch.undo()
    name, path = "google-t5/t5-small/spiece.model", data_path("mono/en.txt")
    counted = isotok_cli("count", "-t", source(name), stdin=path.read_bytes())
    assert counted.out == "1900248\n"
    assert pack(path, name, tmp_path)["tokens"] == 1900248
