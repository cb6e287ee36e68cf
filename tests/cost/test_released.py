"""The cost result that the first release stored."""

import json
import shutil
from pathlib import Path

import pytest
from support.command_line import isotok_cli
from support.shared_data import data_path

from isotok import cost

RERUN = ["cost", "-t", "plain", "--langs", "ar", "--no-cross-check", "--out", "cost"]


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("cost", "plain"):
        shutil.copytree(data_path(f"released/f8ecc5a/{name}"), name, copy_function=shutil.copyfile)
        Path(name).chmod(0o755)


def test_it_opens_as_it_did():
    expected = json.loads(data_path("released/f8ecc5a/expected.json").read_bytes())["cost"]
    rows = cost.read_stored("cost")["rows"]
    assert [[row["lang"], row["tokens"], row["ratio"]] for row in rows] == expected


def test_a_rerun_finds_it_identical():
    for options in (["--check"], []):
        result = isotok_cli(*RERUN, *options)
        assert result.status == 0 and "IDENTICAL" in result.out


def test_it_counts_as_made_in_nfc():
    stored = cost.read_stored("cost")
    stored["rows"][0]["tokens"] += 1
    for nfc, first in [(True, "plain, built-in, en: tokens"), (False, "text counted: NFC -> as")]:
        report = cost.measure("built-in", "plain", langs=["ar"], nfc=nfc, cross_check=False)
        assert cost.differences(stored, report)[0].startswith(first)


def test_a_check_repeats_the_stored_method_and_a_new_run_names_the_change():
    Path("a.csv").write_text("en,ar\nab,\u0627\u0653\n", encoding="utf-8")
    isotok_cli(*RERUN, "a.csv", "--nfc")
    path = Path("cost/token_cost.json")
    stored = json.loads(path.read_bytes()) | {"format_version": 1}
    del stored["settings"]["nfc"]
    path.write_text(json.dumps(stored))
    assert isotok_cli(*RERUN, "a.csv", "--check").status == 0
    assert isotok_cli(*RERUN, "a.csv", "--check", "--no-nfc").status == 1
    assert "NFC -> as given; --nfc repeats" in isotok_cli(*RERUN, "a.csv").out
    assert isotok_cli(*RERUN, "a.csv", "--check").status == 0
