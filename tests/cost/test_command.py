"""`isotok cost`: what it prints and writes, and the rerun check."""

import csv
import json
import re
from dataclasses import fields
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len
from support.command_line import isotok_cli
from support.tokenizer_files import document, write_json

from isotok.cost import Row

FILES = ["report.html", "spot_check.txt", "token_cost.csv", "token_cost.json", "token_cost.md"]
T5 = "google-t5/t5-small"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json(Path("tiny/tokenizer.json"), document())
    Path("text.csv").write_text("en,hi,zh\nabc,कख,你\nab ab,ग,好\n", encoding="utf-8")


def cost(*args, corpus="text.csv"):
    return isotok_cli("cost", corpus, "-t", "tiny", "--no-cross-check", *args)


def written(name):
    return Path("out", name).read_text(encoding="utf-8")


def snapshot():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def test_the_table_and_the_files():
    result = cost("--out", "out", "-t", "missing/tokenizer.json")
    assert (result.status, result.err) == (0, "")
    assert re.search(r"Hindi hi +2\.25× +9", result.out)
    assert "Skipped: missing/tokenizer.json" in result.out
    assert sorted(snapshot()) == FILES
    stored = json.loads(written("token_cost.json"))
    hindi = stored["rows"][1]
    assert hindi.pop("tokenizer_version") == "sha256:" + stored["tokenizers"][0]["sha256"]
    assert list(hindi.items())[:11] == [
        ("tokenizer", "tiny"),
        ("dataset", "text"),
        ("lang", "hi"),
        ("n_sentences", 2),
        ("tokens", 9),
        ("chars", 3),
        ("words", 2),
        ("tokens_per_char", 3),
        ("tokens_per_word", 4.5),
        ("ratio", 2.25),
        ("unk_tokens", 0),
    ]
    assert stored["format_version"] == 2 and {"isotok", "python"} < {*stored["versions"]}
    assert [item["name"] for item in stored["skipped"]] == ["missing/tokenizer.json"]
    table = list(csv.DictReader(written("token_cost.csv").splitlines()))
    assert [row["tokens_per_word"] for row in table] == ["1.333333", "4.5", ""]
    assert "| Hindi | hi | 2.25×" in written("token_cost.md")
    assert "ab│ │ab\n" in written("spot_check.txt") and "ग⟨3⟩" in written("spot_check.txt")


def test_every_stored_field_is_documented():
    stored = json.loads(cost("--json").out)
    manual = (Path(__file__).parents[2] / "docs/cost.md").read_text(encoding="utf-8")
    names = [*stored, *stored["corpora"][0], *stored["tokenizers"][0], *stored["settings"]]
    assert [
        name for name in [*names, *(f.name for f in fields(Row))] if f"`{name}`" not in manual
    ] == []


def test_a_lossy_tokenizer_is_marked_everywhere():
    result = cost(
        "-t", T5, "--out", "out", "--langs", "hi", "--price", "t5-small=1", "--context", 9
    )
    hindi = [line.rstrip() for line in result.out.splitlines() if line.startswith("Hindi hi")]
    assert len(hindi) == 3 and all(line.endswith("!") for line in hindi)
    assert "2.25× 9*" in hindi[0]
    assert list(csv.DictReader(written("token_cost.csv").splitlines()))[3]["lossy"] == "true"
    assert re.search(r"\| Hindi \| hi \| 2.25× \\\* \| [0-9.]+× ! \|", written("token_cost.md"))
    assert written("spot_check.txt").count("! lossy") == 1
    assert written("report.html").count('<td class="lossy"') == 1


def test_many_tokenizers_and_long_names_fit_80_columns():
    names = [f"{n}-a-model-with-quite-a-long-name-{'x' * 3 * n}" for n in range(11)]
    for name in names:
        write_json(Path(name, "tokenizer.json"), document())
    sentence = "क" * 40_000
    Path("wide.csv").write_text(f"en,hi,{'漢' * 30}\nab,{sentence},一 二\n", encoding="utf-8")
    result = cost(*(part for name in names for part in ("-t", name)), corpus="wide.csv")
    assert max(map(cell_len, result.out.splitlines())) <= 80
    assert result.out.count("120000.00× 120,000") == 12


def test_several_corpora_with_the_same_name():
    Path("other").mkdir()
    Path("other/text.csv").write_text("en,es\nab,abab\n")
    stored = json.loads(cost("other/text.csv", "--json", "--langs", "hi, es").out)
    assert [(row["dataset"], row["lang"]) for row in stored["rows"]] == [
        ("text.csv", "en"),
        ("text.csv", "hi"),
        ("other/text.csv", "en"),
        ("other/text.csv", "es"),
    ]


def test_the_rerun_check():
    assert "IDENTICAL" not in cost("--out", "out").out
    assert "IDENTICAL" in cost("--out", "out").out
    before = snapshot()
    same = cost("--out", "out", "--check")
    assert same.status == 0 and "IDENTICAL" in same.out
    Path("text.csv").write_text("en,hi\nabc,कखघ\nab ab,ग\n", encoding="utf-8")
    changed = cost("--out", "out", "--check")
    assert changed.status == 1 and snapshot() == before
    for line in ["DIFFERENT", "tiny, text, hi: tokens 9 -> 12", "tiny, text, zh: removed"]:
        assert line in changed.out
    replaced = cost("--out", "out")
    assert replaced.status == 0 and "DIFFERENT" in replaced.out and snapshot() != before


def test_a_changed_tokenizer_file_is_a_difference():
    cost("--out", "out")
    write_json(Path("tiny/tokenizer.json"), document(normalizer={"type": "NFC"}))
    assert "  tiny: sha256 " in cost("--out", "out", "--check").out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"rows": [', "is damaged"),
        ('{"rows": []}', "was not written by isotok"),
        ('{"format": "isotok-token-cost", "format_version": 3}', "has format version 3"),
        ('{"format": "isotok-token-cost", "format_version": 1, "corpora": [1]}', "is damaged"),
    ],
)
def test_a_file_that_cannot_be_compared_is_left_alone(content, message):
    Path("out").mkdir()
    Path("out/token_cost.json").write_text(content)
    result = cost("--out", "out")
    assert result.status == 1 and message in result.err
    assert snapshot() == {"token_cost.json": content.encode()}


def test_a_full_disk_leaves_the_earlier_report_whole(monkeypatch):
    cost("--out", "out")
    before, room = snapshot(), iter(range(3))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    result = cost("--out", "out", "--limit", 1)
    assert result.status == 1 and "No space left" in result.err
    assert snapshot() == before


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--check"], "name its folder with --out"),
        (["--check", "--out", "new"], "new holds none"),
        (["--out", "text.csv"], "--out takes a folder"),
        (["--price", "2.5"], "is not TOKENIZER=AMOUNT"),
        (["--price", "tiny=$2"], "is not TOKENIZER=AMOUNT"),
        (["text.csv"], "give each once"),
        (["nowhere"], "nowhere is no file or folder"),
    ],
)
def test_bad_arguments_get_one_line(args, message):
    result = cost(*args)
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    assert message in result.err


def test_no_separator_makes_a_formula_of_a_heading():
    Path("a.tsv").write_text("en\tx;=4+4;\nabc\tab ab\n")
    cost("--out", "out", corpus="a.tsv")
    lines = written("token_cost.csv").splitlines()
    assert '"x;\'=4+4;"' in lines[2]
    for separator in ",;\t":
        cells = [cell for row in csv.reader(lines, delimiter=separator) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)


def test_what_nfc_would_save_is_shown_everywhere():
    Path("a.csv").write_text("en,fr\nab,e\u0301\n", encoding="utf-8")
    result = cost("--out", "out", corpus="a.csv")
    assert "NFC would save: 33.3% of French with tiny (2 tokens, not 3)." in result.out
    assert "NFC would save 33.3%" in written("report.html")
    assert "| 33.3% |" in written("token_cost.md")
    assert "NFC would" not in cost("--nfc", corpus="a.csv").out + cost().out


def test_locale_files_named_one_by_one_are_one_corpus():
    write_json(Path("en.json"), {"go": "ab"})
    write_json(Path("hi.json"), {"go": "जा"})
    rows = json.loads(cost("hi.json", "--json", corpus="en.json").out)["rows"]
    assert [(row["lang"], row["tokens"]) for row in rows] == [("en", 1), ("hi", 6)]


def test_users_text_stays_text():
    tag = "=1+1|<b>*x*[red]\x1b[2j"
    write_json(Path("@a_.json"), [{"en": "abc\x1b[2J", tag: "[bold] \u202eabc"}])
    result = cost("--out", "out", corpus="@a_.json")
    everything = result.out + "".join(written(name) for name in FILES[1:3] + FILES[4:])
    assert not re.search("[\x1b\u202e]", everything)
    assert "=1+1|<b>*x*[red]" in result.out
    row = list(csv.DictReader(written("token_cost.csv").splitlines()))[1]
    assert (row["dataset"], row["lang"][:5]) == ("'@a_", "'=1+1")
    page = MarkdownIt().enable("table").render(written("token_cost.md"))
    assert "<td>=1+1|&lt;b&gt;*x*[red]\\x1b[2j</td>" in page
    assert "<b>" not in page and "<em>" not in page
