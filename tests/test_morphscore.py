import json

import pytest
from support.command_line import isotok_cli
from support.shared_data import data_path, load
from support.tokenizer_files import byte_vocab, document, write_json

import isotok
from isotok import morphscore, sarf
from isotok.morphscore import Gold, Score

GOLD = "abcd\tabc d\nabab\ta bab\nabc\tabc\n"
WORDS = [["abc", "d"], ["a", "bab"], ["abc"]]


@pytest.fixture
def source(tmp_path):
    return write_json(tmp_path / "tokenizer.json", document())


def gold_file(folder, content):
    path = folder / "gold.tsv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def test_counts(source, tmp_path):
    score = morphscore.score(isotok.load(source), gold_file(tmp_path, GOLD + "xyz\txy z\n"))
    # abc|d, ab|ab, abc and x|y|z, each after a space token.
    assert score == Score(4, 12, token_boundaries=4, gold_boundaries=3, correct_boundaries=2)
    assert (score.precision, score.recall, score.f1) == (2 / 4, 2 / 3, 4 / 7)


def test_no_boundaries(source):
    score = morphscore.score(isotok.load(source), Gold([["abc"]], []))
    assert (score.precision, score.recall, score.f1) == (0, 0, 0)


def test_a_cut_inside_a_character_is_wrong(source):
    score = morphscore.score(isotok.load(source), Gold([["é", "é"]], []))
    assert (score.token_boundaries, score.correct_boundaries) == (3, 1)


def test_sarf_boundaries_are_in_the_word_itself(tmp_path):
    model = {"type": "BPE", "vocab": byte_vocab("\ue000", "\ue001"), "merges": []}
    bare = isotok.load(write_json(tmp_path / "t.json", document(model=model, pre_tokenizer=None)))
    tok = isotok.Tokenizer(sarf.add_morphemes(bare.spec, sarf.make_map(["walk", "ing"])))
    assert morphscore.score(tok, Gold([["walk", "ing"]], [])).f1 == 1


@pytest.mark.parametrize(
    "name", ["vocab/gptoss", "FacebookAI/xlm-roberta-base", "vocab/llama2", "google-t5/t5-small"]
)
def test_real_vocabularies_against_their_tokens_texts(name):
    tok, gold = load(name), morphscore.read_gold(data_path("eval/ar_morphemes.tsv"))
    assert (len(gold.words), gold.skipped_lines) == (6630, [])
    words = [["un", "break", "able"], ["token", "iz", "er", "s"], ["xq", "zzy"], *gold.words[::5]]
    checked, found, correct = [], 0, 0
    for segments in words:
        word = "".join(segments).encode()
        parts = [tok.token_bytes(n).strip() for n in tok.encode(" " + word.decode())]
        if b"".join(parts) == word:
            cuts = {b"".join(parts[:n]) for n in range(len(parts))} - {b""}
            found += len(cuts)
            correct += sum("".join(segments[:n]).encode() in cuts for n in range(len(segments)))
            checked.append(segments)
    score = morphscore.score(tok, Gold(checked, []))
    assert (score.token_boundaries, score.correct_boundaries) == (found, correct)
    assert correct


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + GOLD.replace("\n", "\r\n"),
        GOLD.replace("\n", "\r"),
        "\n" + GOLD.replace("\n", "\t\n\t\n"),
        GOLD.replace(" ", "\t"),
        GOLD.replace("\t", " \t ").replace("c d", "c \xa0d"),
        GOLD.replace("\n", "\tnoun\n"),
        '"abcd"\t"abc d"\n"abab"\t"a bab"\n"abc"\t"abc"',
        GOLD.encode("utf-16"),
        *(GOLD.replace("\t", separator) for separator in ",;"),
        *(GOLD.replace(" ", mark) for mark in ["+", "+ ", " @@", "|", "-"]),
        "abcd,abc+d,noun\nabab,a+bab,\nabc,abc,verb\n,,\n",
        "".join(f"{n},{line}\n" for n, line in enumerate(GOLD.replace("\t", ",").splitlines())),
        "abc+d\na+bab\nabc\n",
        "abc+d,12\na + bab,3\nabc,1\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert morphscore.read_gold(gold_file(tmp_path, content)) == Gold(WORDS, [])


def test_a_title_and_a_header_are_left_out_and_reported(source, tmp_path):
    path = gold_file(tmp_path, "# Exported today\n\nword\tsegments\n" + GOLD)
    assert morphscore.read_gold(path) == Gold(WORDS, [1, 3])
    with pytest.warns(UserWarning, match="left out: 2, from line 1 on"):
        assert morphscore.score(isotok.load(source), path).words == 3


def test_marks_that_belong_to_the_word_are_no_boundaries(tmp_path):
    gold = morphscore.read_gold(gold_file(tmp_path, "x-rays\tx-ray s\nC++\tC++\na,b\ta , b\n"))
    assert gold.words == [["x-ray", "s"], ["C++"], ["a", ",", "b"]]
    gold = morphscore.read_gold(gold_file(tmp_path, "Segments,word\nx-ray+s,x-rays\nC++,C++\n"))
    assert gold == Gold([["x-ray", "s"], ["C++"]], [1])


def test_several_tokenizers_are_compared(source, tmp_path):
    model = {"type": "BPE", "vocab": byte_vocab(), "merges": []}
    letters = write_json(tmp_path / "letters.json", document(model=model))
    args = ["morphscore", "-t", letters, "-t", source, gold_file(tmp_path, GOLD)]
    assert isotok_cli(*args).out.splitlines() == [
        "Precision  Recall     F1  Tokens a word  Tokenizer",
        f"    0.500   0.500  0.500           2.67  {source}",
        f"    0.250   1.000  0.400           4.67  {letters}",
        "3 words, 2 gold boundaries",
    ]
    reports = map(json.loads, isotok_cli(*args, "--json").out.splitlines())
    assert [(r["tokenizer"], r["f1"]) for r in reports] == [(str(letters), 0.4), (str(source), 0.5)]
    assert "describe one tokenizer" in isotok_cli(*args, "--revision", "main").err


def test_quotation_marks_can_be_text(tmp_path):
    gold = morphscore.read_gold(gold_file(tmp_path, '"ab\t" ab\na"b\ta" b\n'))
    assert gold.words == [['"', "ab"], ['a"', "b"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "holds no words"),
        (GOLD + "abc,ab c\n", "Line 4 of .* has no morphemes"),
        ("abcd\nabab\n", "Line 1 of .* has no morphemes"),
        (GOLD.replace(" ", "*"), "line 2 of .* do not spell its word"),
        ("é\té\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_bad_files(tmp_path, content, message):
    with pytest.raises(isotok.InputError, match=message):
        morphscore.read_gold(gold_file(tmp_path, content))


def test_the_command(source, tmp_path):
    path = gold_file(tmp_path, "word\tsegments\n" + GOLD + "went\tgo ed\n")
    result = isotok_cli("morphscore", "-t", source, path)
    assert result.out.splitlines() == [
        "Precision  0.500  (1 of 2 token boundaries)",
        "Recall     0.500  (1 of 2 gold boundaries)",
        "F1         0.500",
        "3 words, 2.67 tokens a word",
    ]
    assert result.err == "isotok: Left out 2 lines whose morphemes do not spell the word: 1, 5\n"
    report = json.loads(isotok_cli("morphscore", "-t", source, path, "--json").out)
    assert (report["f1"], report["words"], report["skipped_lines"]) == (0.5, 3, [1, 5])
    missing = isotok_cli("morphscore", "-t", source, tmp_path / "none.tsv")
    assert (missing.status, "none.tsv" in missing.err) == (1, True)
