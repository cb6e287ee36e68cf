"""Weighted totals, what the findings recommend, and what gets a star."""

import re
import shlex
from pathlib import Path

import pytest
from support.command_line import isotok_cli
from support.gguf_files import small_bpe, write_gguf
from support.shared_data import load
from support.tokenizer_files import byte_vocab, document, write_json

from isotok.cost import Corpus, differences, measure, read_corpus, write_report
from isotok.cost.findings import findings
from isotok.errors import InputError

CORPUS = Corpus("c", {"en": ["abc", "abc"], "hi": ["कख", "ग"], "zh": ["你", "好"]})


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json(Path("tiny/tokenizer.json"), document())


def said(report):
    return {finding.title: finding for finding in findings(report, report.sections[0])}


def test_the_weighted_total():
    options = {"cross_check": False, "prices": {"tiny": 2}}
    report = measure(CORPUS, "tiny", shares={"English": 75, "hin": 25}, **options)
    (total,) = report.totals
    assert (total.tokens_per_sentence, total.ratio, total.cost) == (1.875, 1.875, 3.75)
    assert "1.9 tokens a sentence" in said(report)["Your traffic"].text
    plain = measure(CORPUS, "tiny", **options)
    older = {key: value for key, value in plain.to_dict().items() if key != "totals"}
    assert differences(older, plain) == []
    assert differences(older, report) == ["tiny, c: added"]


@pytest.mark.parametrize(
    "shares", [{"fr": 1}, {"hi": -1}, {"hi": 0}, {"hi": float("nan")}, {"hi": 1, "Hindi": 2}]
)
def test_bad_shares(shares):
    with pytest.raises(InputError, match="share"):
        measure(CORPUS, "tiny", shares=shares, cross_check=False)


@pytest.mark.parametrize("main", ["tokenizer.json", "isotok.json"])
def test_the_printed_command_works(main):
    name = "it's $(a) tokenizer"
    if main == "tokenizer.json":
        Path("tiny").rename(name)
    else:
        write_gguf(Path(name), **small_bpe())
    arguments = "cost", "-t", name, "--langs=hi", "--share=en=70%,hi=30%", "--no-cross-check"
    printed = isotok_cli(*arguments).out
    assert "Weighted by your traffic" in printed
    (line,) = (line for line in printed.splitlines() if "isotok extend" in line)
    Path("more-hi.txt").write_text("\n".join(read_corpus().texts["hi"] * 3), encoding="utf-8")
    isotok_cli(*shlex.split(line)[1:])
    assert Path("extended-hi", main).exists()


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "isotok adapt HuggingFaceTB/SmolLM2-135M-Instruct"),
        ("cl100k_base", "isotok extend -t cl100k_base"),
        ("FacebookAI/roberta-base", "isotok extend -t FacebookAI/roberta-base"),
        ("google-bert/bert-base-multilingual-cased", ""),
        ("vocab/mistral/tokenizer.model.v1", ""),
        ("vocab/mistral/tekken_240718.json", ""),
    ],
)
def test_the_command_suits_the_tokenizer(name, start):
    report = measure("built-in", {"mine": load(name)}, langs=["ru"], cross_check=False)
    assert said(report)["Why"].command.partition(" more-ru.txt")[0] == start


def test_a_floor_that_marks_set_gets_the_command_too():
    report = measure("built-in", {"mine": load("vocab/llama3_1")}, langs=["hi"], cross_check=False)
    assert report.row("mine", "hi").limited_by == "split"
    why = said(report)["Why"]
    assert "keep its marks inside its words" in why.text
    assert why.command.startswith("isotok extend")


def test_the_headline_recommends_nothing_that_loses_a_character():
    vocab = {"a": 0, "b": 1, "c": 2, "é": 3}
    model = {"type": "BPE", "vocab": vocab, "merges": []}
    write_json(Path("leaky/tokenizer.json"), {"model": model, "decoder": {"type": "Fuse"}})
    corpus = Corpus("c", {"en": ["abc" * 20], "fr": ["é" * 200 + "x"]})
    report = measure(corpus, ["tiny", "leaky"], cross_check=False)
    assert report.row("leaky", "fr").rank_tokens == 1
    assert "leaky" not in said(report)["Widest gap"].text
    assert "French with leaky loses characters (1)" in said(report)["Fewest tokens"].text


def test_nor_one_that_loses_characters_of_another_language():
    names = ["openai-community/gpt2", "FacebookAI/xlm-roberta-base", "o200k_base"]
    report = measure("built-in", {n: load(n) for n in names}, langs=["ta", "zh"], cross_check=False)
    assert report.row(names[1], "ta").rank_tokens == 1
    assert "o200k_base needs" in said(report)["Widest gap"].text


def test_the_star_follows_the_figure_that_is_shown():
    model = {"type": "BPE", "vocab": byte_vocab(), "merges": []}
    write_json(Path("plain/tokenizer.json"), document(model=model))
    corpus = Corpus("c", {"en": ["abc"], "fr": ["abdd"]})
    page, markdown, *_ = write_report(measure(corpus, ["tiny", "plain"], cross_check=False), "out")
    starred = re.findall(r'"(\w+) shade\d best"[^>]*>([^<]*)', page.read_text(encoding="utf-8"))
    assert starred == [("tokens", "1"), ("tokens", "3"), ("ratio", "1.33×")]
    assert r"| 3.00× | 1.33× \* |" in markdown.read_text(encoding="utf-8")
    Path("c.csv").write_text("en,fr\nabc,abdd\n")
    printed = isotok_cli("cost", "c.csv", "-t", "tiny", "-t", "plain", "--no-cross-check").out
    assert re.search(r"French fr +3\.00× 3\* +1\.33× 4 ", printed)
