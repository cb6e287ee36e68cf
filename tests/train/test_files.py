"""The same text gives the same tokenizer, in whatever form it comes."""

import csv
import gzip
import json
import lzma

import pyarrow
import pyarrow.parquet
import pytest
from support.command_line import isotok_cli
from support.trained import contents, sample, sample_lines, write

import isotok
from isotok.corpus import Texts, passes
from isotok.train import extend, train, training

LINES = sample_lines("hi")
TEXT = "".join(f"{line}\n" for line in LINES)
RECORDS = [{"id": number, "body": line} for number, line in enumerate(LINES)]
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.fixture
def forms(tmp_path):
    """Each gives an input anew."""
    write(tmp_path / "a.jsonl", JSONL)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(TEXT.encode()))
    (tmp_path / "a.jsonl.xz").write_bytes(lzma.compress(JSONL.encode()))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), tmp_path / "a.parquet")
    with (tmp_path / "a.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("", "body"), *enumerate(LINES)])
    (tmp_path / "parts").mkdir()
    for number, line in enumerate(LINES):
        write(tmp_path / f"parts/{number}.txt", line)
    body = {"field": "body"}
    return lambda: {
        **{
            name: (tmp_path / name, body)
            for name in ("a.jsonl", "a.jsonl.xz", "a.parquet", "a.csv")
        },
        **{name: (tmp_path / name, {}) for name in ("a.txt.gz", "parts", "parts/*.txt")},
        "list": (Texts(LINES), {}),
        "generator": (Texts(line for line in LINES), {}),
        "records": (iter(RECORDS), body),
    }


def test_every_form_trains_and_extends_alike(forms):
    base = train(sample("en"), 300)
    trained, extended = train(sample("hi"), 600, superwords=True), extend(base, sample("hi"), 200)
    for name, (given, options) in forms().items():
        assert train(given, 600, superwords=True, **options).spec == trained.spec, name
    for name, (given, options) in forms().items():
        result = extend(base, given, 200, **options)
        assert result.tokenizer.spec == extended.tokenizer.spec, name
        assert sum(row.after for row in result.rows) == extended.rows[0].after, name


def test_phrases_are_sampled_by_the_size_of_the_text_not_of_the_file(tmp_path, forms, monkeypatch):
    monkeypatch.setattr(passes, "_BLOCK_CHARS", 600)
    monkeypatch.setattr(training, "_SUPERWORD_BYTES", len(TEXT.encode()) // 2)
    plain = train(sample("hi"), 600, superwords=True)
    assert train(tmp_path / "a.txt.gz", 600, superwords=True).spec == plain.spec


def test_the_commands_take_a_field_and_skip_bad_records(tmp_path):
    bad = write(tmp_path / "a.dat", JSONL + "{broken\n")
    options = [bad, "--field=body", "--skip-bad"]
    trained = isotok_cli("train", *options, "--vocab-size=400", "-o", tmp_path / "base")
    train(sample("hi"), 400, out=tmp_path / "plain")
    assert contents(tmp_path / "base") == contents(tmp_path / "plain")
    more = ["-t", tmp_path / "base", "--add=9", "--held-out", sample("en"), "-o", tmp_path / "more"]
    extended = isotok_cli("extend", *options, *more)
    assert isotok.load(tmp_path / "more").vocab_size == 409
    for result in (trained, extended):
        assert result.status == 0 and result.err.count("Left out 1 bad record of") == 1


def test_many_files_are_one_row_of_the_table(tmp_path, forms):
    base = train(sample("en"), 300, out=tmp_path / "base")
    command = ["extend", "-t", tmp_path / "base", tmp_path / "parts", "--add=9"]
    row = isotok_cli(*command, "-o", tmp_path / "out").out.splitlines()[-1].split()
    assert row[:5] == [str(len(LINES)), "files", "trained", "on", f"{base.count(TEXT):,}"]


def test_texts_have_a_language_to_balance():
    texts = [Texts(sample_lines(tag), language=tag) for tag in ("en", "hi")]
    expected = train([sample("en"), sample("hi")], 500, balance="built-in")
    assert train(texts, 500, balance="built-in").spec == expected.spec
    with pytest.raises(isotok.InputError, match=r"write Texts\(..., language=LANG\)"):
        train(Texts(LINES), 500, balance="built-in")
