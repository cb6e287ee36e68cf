"""Corpora whose texts are matched by key: long tables, locale files and FLORES+."""

import json

import pyarrow
import pytest
from pyarrow import parquet

from isotok.cost import read_corpus
from isotok.errors import InputError

TEXTS = {"en": ["Hi", "Open it.", "Stop, now."], "hi": ["नमस्ते", "खोलो।", "रुको।"]}
LONG = [(n, lang, TEXTS[lang][n]) for n in (2, 0, 1) for lang in TEXTS]


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "header", ["id,lang,text", "Sentence ID,Language,Sentence", "key,locale,value"]
)
def test_a_long_table(tmp_path, header):
    rows = "".join(f'{n},{lang},"{text}"\n' for n, lang, text in LONG)
    assert read_corpus(write(tmp_path / "a.csv", f"Title\n{header}\n{rows}")).texts == TEXTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,lang,text\n1,en,Go.\n1,hi,जा\n1,hi,चल\n", "row 4 repeats id 1"),
        ("id,lang,text\n1,en,Go.\n,hi,जा\n", "row 3 has no id"),
        ("id,lang,text\n1,en,Go.\n1,hi,जा\n2,,चल\n", "row 4 names no language"),
        ("id,lang,text\n1,en,Go.\n2,hi,जा\n", "id 2 has no en text"),
        ("lang,text\nen,Go.\nhi,जा\n", "add a column id"),
    ],
)
def test_a_long_table_that_does_not_line_up(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(write(tmp_path / "a.csv", content))


def test_flores_as_parquet_in_one_file_or_one_for_each_language(tmp_path):
    tags = {"en": "eng_Latn", "hi": "hin_Deva"}
    rows = [
        {"id": n, "iso_639_3": tags[lang][:3], "iso_15924": tags[lang][4:], "variant": ""}
        | {"text": text, "domain": "wikinews", "split": "dev"}
        for n, lang, text in LONG
    ]
    parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "flores.parquet")
    for tag in tags.values():
        own = [row for row in rows if row["iso_639_3"] == tag[:3]]
        parquet.write_table(pyarrow.Table.from_pylist(own), tmp_path / f"{tag}.parquet")
    expected = {tags[lang]: texts for lang, texts in TEXTS.items()}
    assert read_corpus(tmp_path / "flores.parquet").texts == read_corpus(tmp_path).texts == expected
    both = rows + [row | {"split": "devtest"} for row in rows]
    parquet.write_table(pyarrow.Table.from_pylist(both), tmp_path / "flores.parquet")
    assert read_corpus(tmp_path / "flores.parquet").texts["hin_Deva"] == TEXTS["hi"] * 2


LAYOUTS = {
    "flat": lambda lang, a, b, c: {f"{lang}.json": {"a": a, "b": b, "c": c}},
    "nested": lambda lang, a, b, c: {f"app.{lang}.json": {"a": a, "m": {"b": [b, c], "n": 1}}},
    "rooted": lambda lang, a, b, c: {f"{lang}.json": {lang: {"a": a, "b": b, "c": c}}},
    "folders": lambda lang, a, b, c: {f"{lang}/1.json": {"k": a}, f"{lang}/2.json": {"k": [b, c]}},
    "browser": lambda lang, *texts: {
        f"{lang}/messages.json": {
            f"k{n}": {"message": text, "description": "A note"} for n, text in enumerate(texts)
        }
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_locale_files(tmp_path, layout):
    write(tmp_path / "package.json", {"name": "app"})
    for lang, texts in TEXTS.items():
        for name, content in LAYOUTS[layout](lang, *texts).items():
            write(tmp_path / name, dict(sorted(content.items(), reverse=lang == "hi")))
    assert read_corpus(tmp_path).texts == TEXTS


def test_a_key_that_one_locale_lacks_is_left_out(tmp_path):
    write(tmp_path / "en.json", dict(zip("abcd", [*TEXTS["en"], "New"], strict=True)))
    write(tmp_path / "hi.json", dict(zip("abc", TEXTS["hi"], strict=True)))
    corpus = read_corpus(tmp_path)
    assert (
        corpus.texts == TEXTS and "1 row with an empty cell (id d)" in corpus.attribution.notes[0]
    )


def test_json_files_beside_files_of_lines_are_not_languages(tmp_path):
    for lang, texts in TEXTS.items():
        write(tmp_path / f"{lang}.txt", "\n".join(texts))
    write(tmp_path / "en.json", {"source": "the web"})
    assert read_corpus(tmp_path).texts == TEXTS


def test_a_column_for_each_language_outranks_one_called_lang(tmp_path):
    content = "lang,text,en,hi\nen,a,Go.,जाओ।\nhi,b,Stop.,रुको।\n"
    assert read_corpus(write(tmp_path / "a.csv", content), langs="hi").texts == {
        "hi": ["जाओ।", "रुको।"]
    }
