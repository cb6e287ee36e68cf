"""The cost result that the first release stored."""

import json
import shutil
from pathlib import Path

import pytest
from command_line import isotok_cli
from shared_data import data_path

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
