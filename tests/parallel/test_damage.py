"""Destroyed text stops a run, and honest text never does."""

import random
import re
from functools import cache

import pytest
from support.shared_data import data_path

from isotok.cost import Corpus, measure, read_corpus
from isotok.errors import InputError
from isotok.parallel.damage import find_damage


@cache
def built_in():
    return read_corpus().texts


@cache
def ntrex():
    return read_corpus(data_path("ntrex")).texts


def misread(text, code_page):
    return text.encode().decode(code_page, "replace").strip()


def saved_as(text, code_page="cp1252"):
    return text.encode(code_page, "replace").decode(code_page)


def refusal(lang, sentences):
    with pytest.raises(InputError) as caught:
        measure(Corpus("mine", {"en": built_in()["en"], lang: sentences}), "never-loaded")
    return str(caught.value)


@pytest.mark.parametrize("lang", ["hi", "hi_mixed", "zh", "ar", "th"])
def test_letters_turned_into_question_marks(lang):
    message = refusal(lang, list(map(saved_as, built_in()[lang])))
    assert re.match(rf"mine: in \d\d of 60 rows \(row 1, row 2, .* more\), {lang} has \?", message)


@pytest.mark.parametrize("lang", ["hi", "es", "ru", "ja"])
@pytest.mark.parametrize("code_page", ["Windows-1252", "MacRoman", "Windows-1256", "CP437"])
def test_mojibake(lang, code_page):
    message = refusal(lang, [misread(text, code_page) for text in built_in()[lang]])
    assert f"{lang} is mojibake, UTF-8 that was once read as {code_page}" in message


@pytest.mark.parametrize("destroy", [saved_as, lambda text: misread(text, "latin-1")])
def test_just_the_destroyed_rows_are_named(destroy):
    rng = random.Random(0)
    for lang in ("hi", "ar", "ru", "ko", "ta"):
        rows = sorted(rng.sample(range(60), rng.randint(1, 5)))
        sentences = [destroy(s) if n in rows else s for n, s in enumerate(built_in()[lang])]
        assert f"({', '.join(f'row {n + 1}' for n in rows)})" in refusal(lang, sentences)


@pytest.mark.parametrize("heading", ["ta", "Tamil (final)", "target"])
def test_half_a_column_left_in_english(heading):
    sentences = [*built_in()["ta"][:30], *built_in()["en"][30:]]
    message = refusal(heading, sentences)
    assert "in 30 of 60 rows (row 31, row 32," in message and "left untranslated" in message
    assert not list(find_damage({"en": built_in()["en"], f"{heading}_mixed": sentences}))


def test_a_file_s_rows_are_named_as_its_editor_does(tmp_path):
    (tmp_path / "a.csv").write_text("Title\nid,en,hi\n7,Go home.,?? ????\n")
    with pytest.raises(InputError, match=r"a.csv: in 1 of 1 row \(row 3 \(id 7\)\), hi has \?"):
        read_corpus(tmp_path / "a.csv")
    assert len(read_corpus(tmp_path / "a.csv", langs=["en"])) == 1


@pytest.mark.parametrize("destroy", [saved_as, lambda text: misread(text, "cp1252")])
def test_every_language_of_ntrex_is_seen_to_be_destroyed(destroy):
    for lang, sentences in ntrex().items():
        destroyed = list(map(destroy, sentences[:60]))
        if sum(a != b for a, b in zip(destroyed, sentences, strict=False)) > 20:
            assert next(find_damage({lang: destroyed}), None), lang


def test_no_part_of_ntrex_or_the_built_in_corpus_raises_an_alarm():
    for texts in (ntrex(), built_in()):
        for start in range(0, len(texts[next(iter(texts))]), 20):
            part = {lang: sentences[start : start + 20] for lang, sentences in texts.items()}
            assert list(find_damage(part)) == []


def test_hinglish_written_by_people_raises_no_alarm():
    assert len(read_corpus(data_path("eval/hinglish_top.tsv"))) == 10_896


@pytest.mark.parametrize(
    ("lang", "original", "text"),
    [
        *[("ta", same, same) for same in ["Bank of America", "iPhone 15 Pro", "12,500 km", "????"]],
        *[
            (lang, "See you soon.", "See you soon.")
            for lang in ["en-GB", "hinglish", "hi_Latn", "formal"]
        ],
        ("hinglish", "What? Really?", "kya ?? sach me ?????"),
        ("hi", "See it", "देखें https://example.com/a?page_id=3"),
        ("zh", "Where? No.", "去哪儿??不去"),
        ("fr", "It is past.", "« l’état passé »"),
        ("uk", "Her", "Її"),
    ],
)
def test_honest_rows_raise_no_alarm(lang, original, text):
    assert list(find_damage({"en": [original] * 10, lang: [text] * 10})) == []


def test_a_stray_row_of_question_marks_is_punctuation():
    texts = {"en": ["Huh?", "Go.", "Stop."], "hi": ["???", "जाओ।", "रुको।"]}
    assert list(find_damage(texts)) == []


@pytest.mark.parametrize("reword", [lambda text: text.lower().rstrip("."), "And so the {}".format])
def test_english_that_is_not_a_plain_copy(reword):
    rows = [*built_in()["ta"][:30], *map(reword, built_in()["en"][:30])]
    assert "left untranslated" in refusal("ta", rows)


@pytest.mark.parametrize(("lang", "code_page"), [("ru", "cp1251"), ("ar", "cp1256")])
def test_an_older_code_page_read_as_latin_1(lang, code_page):
    rows = [text.encode(code_page, "ignore").decode("latin-1") for text in built_in()[lang]]
    assert "is mojibake" in refusal(lang, rows)


@pytest.mark.parametrize("errors", ["xmlcharrefreplace", "backslashreplace"])
def test_escapes_in_place_of_letters(errors, tmp_path):
    pairs = zip(built_in()["en"], built_in()["zh"], strict=True)
    lines = ["en\tzh", *(f"{english}\t{chinese}" for english, chinese in pairs)]
    (tmp_path / "a.tsv").write_bytes("\n".join(lines).encode("ascii", errors))
    with pytest.raises(InputError, match="zh has escapes"):
        read_corpus(tmp_path / "a.tsv")
