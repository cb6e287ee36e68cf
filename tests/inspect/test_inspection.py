"""The figures against plain recomputations, and what the command prints and writes."""

import json
import math
from collections import Counter
from pathlib import Path

import pytest
import tokenizers
from support.command_line import isotok_cli
from support.shared_data import load, tokenizer_json
from support.tokenizer_files import added, byte_vocab, document, write_json

from isotok.corpus import Texts
from isotok.cost import read_corpus
from isotok.errors import InputError
from isotok.inspect import inspect
from isotok.spec.byte_alphabet import spell

GPT2 = "openai-community/gpt2"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tiny(name, *tokens, **parts):
    model = {
        "type": "BPE",
        "vocab": byte_vocab(*(spell(t.encode()) for t in tokens)),
        "merges": [],
        "ignore_merges": True,
    }
    return write_json(Path(name, "tokenizer.json"), document(model=model, **parts))


def test_the_makeup():
    tokens = ["the", " the", "The", "é", "e\u0301", "कि", "aक", "12"]
    found = inspect(tiny("t", *tokens, added_tokens=[added(" the", 264)])).makeup
    assert (found.tokens, found.added, len(found.partial)) == (265, 1, 128)
    assert found.by_script == {"Common": 77, "Latin": 57, "Devanagari": 1, "Mixed": 1}
    assert found.by_length == {1: 129, 2: 4, 3: 3}
    assert (found.duplicates, found.equivalents) == ([[257, 264]], [[259, 260]])
    assert found.variants == 26 + 2


def test_the_figures_follow_their_definitions():
    real = tokenizers.Tokenizer.from_file(str(tokenizer_json(GPT2)))
    texts = {lang: "\n".join(read_corpus().texts[lang]) + "\n" for lang in ("en", "ru")}
    for lang, text in texts.items():
        Path(f"{lang}.txt").write_bytes(text.encode())
    found = inspect(load(GPT2), ["en=en.txt", "ru=ru.txt"])
    assert [part.name for part in found.parts] == ["en", "ru"]
    counts = Counter(n for text in texts.values() for n in real.encode(text).ids)
    text, total, whole = "".join(texts.values()), counts.total(), found.usage
    shares = [count / total for count in counts.values()]
    renyi = math.log(sum(p**2.5 for p in shares)) / -1.5
    assert (whole.tokens, whole.used) == (total, len(counts))
    assert whole.used_share == len(counts) / 50257
    assert whole.tokens_per_char == total / len(text)
    assert whole.tokens_per_word == total / len(text.split())
    assert whole.entropy == pytest.approx(-sum(p * math.log2(p) for p in shares))
    assert whole.renyi_efficiency == pytest.approx(renyi / math.log(50257))
    assert whole.renyi_efficiency_of_used == pytest.approx(renyi / math.log(len(counts)))
    extra = {w: n * (len(real.encode(f" {w}").ids) - 1) for w, n in Counter(text.split()).items()}
    dearest = [word.count * (word.tokens - 1) for word in whole.dearest_words]
    assert dearest == sorted(extra.values(), reverse=True)[:20]


@pytest.mark.parametrize("text", ["ab cd\nef", "ab cd", "abcd"])
def test_a_long_text_counts_as_it_does_whole(text):
    text = text * 130_000 + "\n"
    found = inspect(tiny("t"), Texts([text]), against=tiny("old"))
    assert (found.usage.chars, found.usage.words) == (len(text), len(text.split()))
    if "\n" in text[:-1]:
        assert found.comparison.changes[0].lines == text.count("\n")


def test_files_of_one_name_get_a_row_each():
    for folder in ("en", "hi"):
        Path(folder).mkdir()
        Path(folder, "train.txt").write_text("ab")
    paths = ["en/train.txt", "hi/train.txt"]
    assert [part.name for part in inspect(tiny("t"), paths).parts] == paths
    assert [part.name for part in inspect(tiny("t"), [f"x={p}" for p in paths]).parts] == ["x"]


def test_the_mark_for_a_word_s_end_is_no_text():
    vocab = {"я": 0, "я</w>": 1, "яя</w>": 2}
    model = {
        "type": "BPE",
        "vocab": vocab,
        "merges": [["я", "я</w>"]],
        "end_of_word_suffix": "</w>",
    }
    found = inspect(write_json(Path("t/tokenizer.json"), {"model": model}))
    assert found.text(2) == "яя "
    assert (found.makeup.by_script, found.makeup.by_length) == ({"Cyrillic": 3}, {1: 2, 2: 1})


def test_against_another():
    old, new = tiny("old", "xy", "ab", "cd"), tiny("new", "xy", "cd", "कख")
    Path("a.txt").write_text("xy\nq\n")
    Path("b.txt").write_text("cd\nq\nकख\n", encoding="utf-8")
    found = inspect(new, ["a.txt", "b.txt"], against=old).comparison
    assert (found.kept, found.added, found.removed) == (257, {258: "कख"}, {257: "ab"})
    assert found.renumbered == {258: 257}
    assert [tuple(vars(c).values())[1:] for c in found.changes] == [(2, 0, 2, 2), (3, 2, 8, 3)]


def test_without_a_corpus_the_built_in_languages_are_compared():
    found = inspect(tiny("new", " है"), against=tiny("old")).comparison
    assert {change.name for change in found.changes} >= {"English", "Hindi", "Thai"}
    assert next(c for c in found.changes if c.name == "English").changed_lines == 0


def test_a_corpus_without_text():
    Path("blank.txt").write_text(" \n")
    with pytest.raises(InputError, match="no text"):
        inspect(tiny("t"), "blank.txt")


def test_tokens_stay_text_in_the_terminal_and_the_page():
    hostile = ["\x1b[2J", "<script>alert(1)</script>", "\u202ex"]
    tiny("old")
    tiny("new", *hostile)
    Path("c.txt").write_text(" ".join(hostile), encoding="utf-8")
    arguments = "inspect", "-t", "new", "c.txt", "--against", "old"
    printed = isotok_cli(*arguments, "-o", "out").out
    page = Path("out/inspect.html").read_text(encoding="utf-8")
    assert r'"\x1b[2J"' in printed
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert not {"\x1b", "\u202e"} & set(printed + page)
    data = json.loads(isotok_cli(*arguments, "--json").out)
    assert data == json.loads(Path("out/inspect.json").read_bytes())
    assert [token["text"] for token in data["comparison"]["added"]] == hostile
