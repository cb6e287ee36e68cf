"""Every kind of corpus, as people save it, gives the same sentences or a clear error."""

import csv
import io
import json
import random
import re

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet
from support.shared_data import data_path, ntrex_lines

from isotok.cost import Corpus, read_corpus
from isotok.errors import InputError, InputTypeError, SourceError
from isotok.parallel import languages

TEXTS = {
    "en": ['She said, "Come; now."', "Water boils.", "42"],
    "hi": ["उसने कहा, आओ।", "पानी उबलता है।", "बयालीस"],
}
ROWS = [
    ["id", "en", "hi"],
    *([n, *pair] for n, pair in enumerate(zip(*TEXTS.values(), strict=True))),
]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def delimited(rows=ROWS, **dialect):
    output = io.StringIO()
    csv.writer(output, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return output.getvalue()


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_corpus(path, **options)


def folder(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path


def lines(lang, end="\n"):
    return "".join(text + end for text in TEXTS[lang])


JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
SAVED = {
    "plain.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "excel.CSV": delimited(lineterminator="\r\n").encode("utf-8-sig"),
    "old_mac.csv": delimited(lineterminator="\r"),
    "sep_line.csv": "sep=;\n" + delimited(delimiter=";"),
    "all_quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "blank_rows.csv": delimited([[], *ROWS[:2], ["", " ", ""], *ROWS[2:], []]),
    "title.csv": delimited([["Our sentences", "", ""], ["Source", "English"], [], *ROWS]),
    "header_case.csv": delimited([[" ID", " EN ", "Hi\xa0"], *ROWS[1:]]),
    "two_headers.csv": delimited([ROWS[0], ["No.", "English", "Hindi"], *ROWS[1:]]),
    "pandas_index.csv": delimited([["", "en", "hi"], *ROWS[1:]]),
    "trailing_separator.csv": delimited([[*row, ""] for row in ROWS]),
    "joined.csv": delimited([*ROWS[:2], ROWS[0], *ROWS[2:]]),
    "quoted.tsv": delimited(delimiter="\t"),
    "unquoted.tsv": "".join("\t".join(map(str, row)) + "\n" for row in ROWS),
    "unicode_text.txt": delimited(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "list.json": json.dumps(RECORDS),
    "items.json": json.dumps({"title": "x", "items": RECORDS}),
    "indented.json": json.dumps({"items": RECORDS}, indent=2).encode("utf-8-sig"),
    "grid.json": json.dumps(ROWS),
    "nested.json": json.dumps([{"translation": record} for record in RECORDS]),
    "rows.jsonl": JSON_LINES + "\n",
    "lines.json": JSON_LINES,
    "array.jsonl": json.dumps(RECORDS, indent=1),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it(tmp_path, name):
    assert read(tmp_path, name, SAVED[name]).texts == TEXTS


def test_xlsx_with_a_cover_sheet_a_title_and_a_number(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    book.active.append(["Made in May"])
    sheet = book.create_sheet("Text")
    for row in [["Sentences"], [], *ROWS[:3], [2, 42, "बयालीस_x000D_"]]:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    corpus = read_corpus(tmp_path / "book.xlsx")
    assert (corpus.texts, corpus.attribution.notes) == (TEXTS, ("Only the sheet Text was read.",))


def test_parquet(tmp_path):
    rows = [record | {"score": 0.5, "seen": True, "ids": [1]} for record in RECORDS]
    parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "rows.parquet")
    assert read_corpus(tmp_path / "rows.parquet").texts == TEXTS


def test_any_text_survives_any_separator(tmp_path):
    rng = random.Random(0)
    parts = ['"', ",", ";", "|", " ", "\n", "'", "a", "पा", "\u2028", "\x0c", "\\"]
    for _ in range(200):
        texts = {
            lang: [
                f"{rng.choice(['x', chr(34)])}{''.join(rng.choices(parts, k=4))} y"
                for _ in range(3)
            ]
            for lang in ("en", "hi")
        }
        content = delimited(
            [texts, *zip(*texts.values(), strict=True)], delimiter=rng.choice(",;\t|")
        )
        assert read(tmp_path, "any.csv", content).texts == texts, content


def test_a_long_cell_is_read_without_changing_the_host_s_limit(tmp_path):
    limit, text = csv.field_size_limit(), 'a "long" one, ' * 20_000 + "too"
    corpus = read(tmp_path, "a.csv", delimited([["en", "hi"], [text, "क"]]))
    assert (corpus.texts["en"], csv.field_size_limit()) == ([text], limit)


@pytest.mark.parametrize(
    "total", [["Total", 8, 9], ["", "TOTAL:", ""], ["Grand total", "", ""], ["", "Total (3)", 9]]
)
def test_a_total_row_is_no_sentence(tmp_path, total):
    corpus = read(tmp_path, "a.csv", delimited([*ROWS, total]))
    assert (corpus.texts, corpus.attribution.notes) == (TEXTS, ("Left out as totals: row 5.",))


def test_the_word_total_beside_its_translation_is_one(tmp_path):
    corpus = read(tmp_path, "a.csv", delimited([*ROWS, [3, "Total", "कुल"]]))
    assert corpus.texts["hi"] == [*TEXTS["hi"], "कुल"]


def test_a_few_empty_cells_leave_their_rows_out_in_every_language(tmp_path):
    rows = [[3, "Go.", ""], *ROWS[1:], *ROWS[1:], [4, "#N/A", "जाओ।"]]
    corpus = read(tmp_path, "a.csv", delimited([ROWS[0], *rows]))
    assert corpus.texts == {lang: texts * 2 for lang, texts in TEXTS.items()}
    assert corpus.attribution.notes == (
        "Left out in every language: 2 rows with an empty cell (row 2 (id 3), row 9 (id 4)).",
    )
    folder(tmp_path, {"en.txt": "Go.\n" + lines("en"), "hi.txt": "\n" + lines("hi")})
    assert read_corpus(tmp_path).texts == TEXTS


def test_quotation_marks_in_a_plain_tsv_do_not_join_rows(tmp_path):
    corpus = read(tmp_path, "a.tsv", 'en\thi\n"It is late.\tदेर है।\nGo home."\tघर जाओ।\n')
    assert corpus.texts == {"en": ['"It is late.', 'Go home."'], "hi": ["देर है।", "घर जाओ।"]}


def test_a_quoted_tab_in_a_tsv_is_text_only_if_the_rows_then_line_up(tmp_path):
    corpus = read(tmp_path, "a.tsv", 'en\thi\n"Go\thome."\tघर जाओ।\nStop.\tरुको।\n')
    assert corpus.texts["en"] == ["Go\thome.", "Stop."]
    corpus = read(tmp_path, "a.tsv", 'en\thi\n"Go home.\tघर जाओ।"\nStop.\tरुको।\n')
    assert corpus.texts["en"] == ['"Go home.', "Stop."]


def test_columns_that_are_not_languages_are_named_and_can_be_picked(tmp_path):
    header = ["No.", "key", "domain", "en", "en_notes", "formal", "grade", "when", "id"]
    rows = [
        [
            n,
            f"s-{n}",
            f"news {n}",
            f"Hi {n}.",
            "ok",
            f"Good day {n}.",
            "Class one",
            "2024-01-02",
            "Apa kabar kamu",
        ]
        for n in range(4)
    ]
    corpus = read(tmp_path, "a.csv", delimited([header, *rows]))
    assert list(corpus.texts) == ["en", "formal", "id"]
    assert corpus.attribution.notes == (
        "Columns not read as languages: no., key, domain, en_notes, grade, when.",
    )
    assert read_corpus(tmp_path / "a.csv", langs=["Domain"], limit=1).texts == {
        "domain": ["news 0"]
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Title\n\nid,en,hi\ns1,Go.,जाओ।\ns2,Stop.,\n", "row 5 (id s2) has no hi text"),
        ("a.csv", "en,hi\nGo.,जाओ।\nStop.\n", "row 3 has no hi text"),
        ("a.csv", "en,hi\nGo.,जाओ।\nStop.,#N/A\n", "row 3 has no hi text"),
        ("a.csv", "en,hi,es\nGo.,,Ve.\n", "row 2 has no hi text"),
        ("a.csv", "en,hi\nGo, now.,जाओ।\n", "row 2 has text in column 3, which has no heading"),
        ("a.csv", 'en,hi\nGo.,जाओ।\n"Stop,रुको\n', "row 3 has a quotation mark out of place"),
        ("a.csv", "en,hi,EN\nGo.,जाओ।,Go.\n", "two columns named en"),
        ("a.csv", "en,hi,notes\nGo.,जा,\nGo, now.,जा,\n", "row 3 has more cells than the header"),
        ("a.json", '{"en": ["Go."], "hi": ["जा"]}', "has no column of sentences"),
        ("a.csv", "en,hi\n", "has no rows"),
        ("a.csv", "", "has no rows"),
        ("a.txt", "One line\nAnother line\n", "only one column"),
        ("a.csv", "en,es\nYes.,Sí.\n".encode("cp1252"), "not UTF-8 or UTF-16 text (line 2)"),
        ("a.json", '[{"en": "Go.", "hi": "जाओ।"}, {"en": "Stop."}]', "row 2 has no hi text"),
        ("a.json", '[{"en": "Go.", "hi": "जा"}, {"en": "No.", "hi": ["न"]}]', "hi cell of row 2"),
        ("a.json", '[{"en": "Go.", "EN": "Go."}]', "two keys for one language"),
        ("a.json", '[{"en": "\\ud800"}]', "not valid JSON on line 1"),
        ("a.json", '{\n"rows": []}', "must hold a list of rows"),
        ("a.json", '["Go."]', "row 1 must be an object"),
        ("a.jsonl", '{"en": "Go.", "hi": "जा"}\n\n{"en": \n', "not valid JSON on line 3"),
        ("a.xlsx", "not a workbook", "cannot be read as an xlsx file"),
        ("a.parquet", "not a table", "cannot be read as a Parquet file"),
        ("a.pdf", "%PDF", "not a kind of corpus"),
    ],
)
def test_a_faulty_table_is_refused_by_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        read(tmp_path, name, content)
    assert name in str(caught.value)


def test_only_what_is_picked_must_be_complete(tmp_path):
    content = "en,hi,es\nGo.,जाओ।,\nStop.,,\n"
    corpus = read(tmp_path, "a.csv", content, langs=["English", "hin"], limit=1)
    assert corpus.texts == {"en": ["Go."], "hi": ["जाओ।"]}


@pytest.mark.parametrize(
    ("english", "hindi", "tags"),
    [
        ("en.txt", "HI.TXT", ["en", "hi"]),
        ("eng_Latn.devtest", "hin_Deva.devtest", ["eng_Latn", "hin_Deva"]),
        ("devtest.eng_Latn", "devtest.hin_Deva", ["eng_Latn", "hin_Deva"]),
        ("newstest2019-src.eng.txt", "newstest2019-ref.hin.txt", ["eng", "hin"]),
        ("train.en-hi.en", "train.en-hi.hi", ["en", "hi"]),
        ("test_en.txt", "test_hi.txt", ["test_en", "test_hi"]),
        ("English", "Hindi", ["english", "hindi"]),
    ],
)
def test_a_file_name_gives_the_language(tmp_path, english, hindi, tags):
    litter = ["README.txt", ".DS_Store", "LICENSE", "en.txt~", "en.txt.bak", "spot_check.txt"]
    files = {english: lines("en"), hindi: lines("hi"), **dict.fromkeys(litter, "x")}
    corpus = read_corpus(folder(tmp_path, files), langs=["en", "hi"])
    assert corpus.texts == dict(zip(tags, TEXTS.values(), strict=True))
    assert list(read_corpus(tmp_path).texts) == tags


def test_files_as_people_save_them(tmp_path):
    english = ("\n " + lines("en", " \r\n") + "\r\n\r\n").encode("utf-8-sig")
    hindi = ("\n" + lines("hi").rstrip()).encode("utf-16")
    assert read_corpus(folder(tmp_path, {"en.txt": english, "hi.txt": hindi})).texts == TEXTS


def test_ids_are_the_same_however_they_are_written(tmp_path):
    english = '{"id": 1, "text": "One."}\n{"id": "2", "text": "Two."}\n'
    hindi = '{"id": 2.0, "text": null}\n{"id": 1.0, "text": "एक।"}\n'
    folder(tmp_path, {"en.jsonl": english, "hi.jsonl": hindi})
    assert read_corpus(tmp_path, langs="hi", limit=1).texts == {"hi": ["एक।"]}
    with pytest.raises(InputError, match="id 2 has no hi text"):
        read_corpus(tmp_path)


def test_only_line_ends_end_a_line(tmp_path):
    corpus = read_corpus(folder(tmp_path, {"en.txt": "a\u2028b\x85c\x0cd\n", "hi.txt": "क\n"}))
    assert corpus.texts["en"] == ["a\u2028b\x85c\x0cd"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"hi.txt": "क\nख\n"}, "hi.txt has 2 lines but en.txt has 3, so line 3 has no hi text"),
        ({"hi.txt": "क\n\nग\n"}, "line 2 has no hi text, and 1 of 2 rows lack a language"),
        ({"hi.txt": "क\n\nख\nग\n"}, "hi.txt has 4 lines but en.txt has 3"),
        ({"hi.txt": b"\xff\n"}, "hi.txt is not UTF-8"),
        ({"hi.dev": "क", "hi.devtest": "क"}, "both hold hi"),
        ({"notes.md": "x"}, "two or more languages"),
    ],
)
def test_files_that_do_not_line_up_are_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_corpus(folder(tmp_path, {"en.txt": lines("en"), **files}), limit=2)


def test_ntrex_as_it_is():
    corpus = read_corpus(data_path("ntrex"))
    assert (len(corpus), len(corpus.texts)) == (1997, 129)
    assert {"eng", "eng-GB", "eng-IN", "eng-US", "spa", "spa-2", "spa-MX"} < {*corpus.texts}
    assert corpus.texts["spa"] == [line.strip() for line in ntrex_lines("spa")]
    assert len({*languages.display_names(corpus.texts).values()}) == 129


@pytest.mark.parametrize(
    ("wanted", "tags", "found"),
    [
        ("en", ["eng-GB", "eng", "eng-US"], "eng"),
        ("en", ["en_GB", "en_US"], "en_US"),
        ("hi", ["hi_mixed", "hin_Latn", "hin_Deva"], "hin_Deva"),
        ("hi", ["hi_mixed", "hinglish"], None),
        ("Arabic", ["arb_Latn", "arb_Arab", "arz_Arab"], "arb_Arab"),
        ("zh", ["cmn_Hant", "cmn_Hans"], "cmn_Hans"),
        ("zh-TW", ["zho-CN", "zho-TW"], "zho-TW"),
        ("HI-mixed", ["hi", "hi_mixed"], "hi_mixed"),
        ("es", ["spa-2", "spa-MX", "spa"], "spa"),
        ("hi", ["hindi_final", "hi_mixed"], "hindi_final"),
        ("hi", ["hindi_final", "hi-IN"], "hi-IN"),
        ("Oriya", ["ory_Orya", "hin_Deva"], "ory_Orya"),
        ("हिन्दी", ["ory_Orya", "hin_Deva"], "hin_Deva"),
    ],
)
def test_a_language_is_found_by_any_of_its_names(wanted, tags, found):
    assert languages.find(wanted, tags, "the corpus") == found


@pytest.mark.parametrize(
    ("heading", "code"),
    [
        *[("English (source)", "en"), ("Source: English", "en"), ("Translation - Hindi", "hi")],
        *[("Hindi [hi]", "hi"), ("Hindi (हिन्दी)", "hi"), ("Hindi (final)", "hi"), ("हिंदी", "hi")],
        *[("Oriya", "or"), ("Farsi", "fa"), ("हिन्दी", "hi"), ("தமிழ்", "ta"), ("العربية", "ar")],
        *[("РУССКИЙ", "ru"), ("Espanol", "es"), ("Tiếng Việt", "vi"), ("简体中文", "zh")],
    ],
)
def test_a_heading_as_people_write_it(tmp_path, heading, code):
    content = delimited([["Our sentences"], ["No.", "sw", heading], *ROWS[1:]])
    assert list(read(tmp_path, "a.csv", content, langs=[code]).texts.values()) == [TEXTS["hi"]]


def test_an_ambiguous_language_is_refused():
    with pytest.raises(InputError, match="en could be en-GB or en-IN"):
        languages.find("en", ["en-GB", "en-IN"], "the corpus")


def test_the_built_in_corpus():
    corpus = read_corpus()
    assert " ".join(corpus.texts) == "en hi hinglish hi_mixed ar zh ja ko ru th ta bn es sw"
    assert {len({*texts}) for texts in corpus.texts.values()} == {60}
    assert "model-written" in corpus.attribution.notes[0]
    assert not re.search("[A-Za-z]", "".join(corpus.texts["hi"]))
    assert "".join(corpus.texts["hinglish"]).isascii()
    # Figures are the same in every language, so they show that the rows line up.
    for row in zip(*corpus.texts.values(), strict=True):
        assert len({frozenset(map(int, re.findall(r"\d+", text))) for text in row}) == 1, row


def test_a_corpus_made_in_python_is_checked():
    with pytest.raises(InputError, match="hi ends at row 1 but en has 2 rows"):
        Corpus("mine", {"en": ["a", "b"], "hi": ["क"]})
    with pytest.raises(InputError, match="row 2 has no hi text"):
        Corpus("mine", {"en": ["a", "b"], "hi": ["क", " "]})
    with pytest.raises(InputTypeError, match="en must be a list of strings"):
        Corpus("mine", {"en": "a", "hi": "क"})
    with pytest.raises(SourceError, match="no file or folder"):
        read_corpus("nowhere.csv")
