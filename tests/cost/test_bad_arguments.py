"""A wrong argument ends in one of isotok's own errors."""

import inspect
import pickle

import numpy as np
import pytest
from support.bad_arguments import leaks
from support.tokenizer_files import document, write_json

import isotok
from isotok import cost, morphscore

TEXTS = {"en": ["abc", "a"], "es": ["cab", "b"]}


@pytest.fixture
def good(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json(tmp_path / "tiny/tokenizer.json", document())
    corpus = cost.Corpus("two", TEXTS)
    return {"corpora": corpus, "tokenizers": "tiny", "prices": {"tiny": 1}, "cross_check": False}


def measure_and_write(**arguments):
    cost.write_report(cost.measure(**arguments), "out")


# Without tokenizers, the default ones would be downloaded.
@pytest.mark.parametrize(
    "name", sorted({*inspect.signature(cost.measure).parameters} - {"tokenizers"})
)
def test_measure(good, name):
    assert leaks(measure_and_write, good, name) == []


def test_tokenizers_and_prices(good):
    assert (
        leaks(measure_and_write, good, "tokenizers", [1, b"a", [1], {1: "tiny"}, {"tiny": 1}]) == []
    )
    prices = [{"tiny": price} for price in (None, "1", 10**400, 1e308, np.float32(2))]
    assert leaks(measure_and_write, good, "prices", prices) == []


def test_a_volume_may_be_written_as_a_float(good):
    assert cost.measure(**good, volume=3e6).to_dict()["settings"]["volume"] == 3_000_000


def test_the_other_calls(good):
    report, tiny = cost.measure(**good), isotok.load("tiny")
    calls = {
        cost.read_corpus: {"source": "built-in", "langs": ["en"], "limit": 1},
        cost.Corpus: {"name": "two", "texts": TEXTS},
        cost.write_report: {"report": report, "folder": "out"},
        cost.read_stored: {"folder": "out"},
        cost.differences: {"stored": report.to_dict(), "report": report},
        report.row: {"tokenizer": "tiny", "lang": "en", "dataset": "two"},
        morphscore.read_gold: {"path": "gold.tsv"},
        morphscore.score: {"tokenizer": tiny, "gold": morphscore.Gold([["a", "b"]], [])},
        lambda words: morphscore.score(tiny, morphscore.Gold(words, [])): {"words": []},
    }
    for call, arguments in calls.items():
        for name in arguments:
            assert leaks(call, arguments, name) == [], (call, name)


def test_the_reasons_for_having_no_tokenizer_survive_pickling(good):
    with pytest.raises(isotok.SourceError) as caught:
        cost.measure(**good | {"tokenizers": "./missing", "prices": None})
    assert "./missing" in str(pickle.loads(pickle.dumps(caught.value)))
