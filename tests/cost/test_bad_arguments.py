"""A wrong argument ends in one of isotok's own errors."""

import inspect
import pickle
from decimal import Decimal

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
    prices.append({10**5000: 1})
    assert leaks(measure_and_write, good, "prices", prices) == []


@pytest.mark.parametrize(("name", "key"), [("prices", "tiny"), ("shares", "es")])
def test_an_amount_is_one_number_of_any_type(good, name, key):
    odd = [{key: amount} for amount in (np.ones(2), Decimal("nan"), 10**5000)]
    for value in [*odd, np.ones(2)]:
        with pytest.raises(isotok.IsotokError, match="must be"):
            cost.measure(**good | {name: value})
    exact, near = (cost.measure(**good | {name: {key: n}}) for n in (Decimal("0.1"), 0.1))
    assert exact.settings == near.settings


def test_a_volume_too_long_for_python_to_print(good):
    with pytest.raises(isotok.InputError, match="a number of over 600 digits"):
        cost.measure(**good, volume=10**5000)


def test_sentences_are_taken_in_their_order_and_never_by_index(good):
    views = {lang: dict(enumerate(texts, 5)).values() for lang, texts in TEXTS.items()}
    report = cost.measure(**good | {"corpora": cost.Corpus("two", views)})
    assert report.rows == cost.measure(**good).rows
    with pytest.raises(isotok.InputTypeError, match="a list, not set"):
        cost.Corpus("two", {"en": {"a", "b"}})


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
