import random

import pytest
from support.shared_data import data_path
from support.trained import assert_lossless, awkward_texts, write

import isotok
from isotok import morphscore, sarf
from isotok.io.progress import silent
from isotok.spec import Spec
from isotok.train import patterns, train
from isotok.train.morphemes.lists import read_list
from isotok.train.morphemes.morphology import Morphology
from isotok.train.pieces import BYTES, PieceCounter

STEMS = ["walk", "talk", "jump", "lock", "pack", "load", "fold", "bend", "wrap", "dock"]
FORMS = [(a, stem, b) for a in ("", "un", "re") for stem in STEMS for b in ("", "ing", "ed")]
ENGLISH = "".join(f" {''.join(form)}" for form in FORMS)


def learnt(source, text):
    morphology = Morphology(source)
    counter = PieceCounter(Spec(BYTES, pre_tokenizers=patterns.by_word()), 1)
    morphology.learn([counter.count_sentences([text])], silent)

    def divide(piece):
        cuts = morphology.cuts(piece)
        return "".join(f"+{char}" if n in cuts else char for n, char in enumerate(piece))

    return divide


@pytest.fixture(scope="module")
def arabic():
    return data_path("mono/ar.txt").read_text(encoding="utf-8")[:1_500_000]


def test_auto_finds_arabic_clitics_and_leaves_stems_whole(arabic):
    words = ["و+ال+كتاب", "كتاب", "ل+ل+جامع+ة", "ب+ال+لغ+ات", "تاريخ+ها", "وزير", "بعد"]
    bare = [word.replace("+", "") for word in words]
    divide = learnt("auto", " ".join([arabic, *bare]))
    assert list(map(divide, bare)) == words
    assert divide(" وَالْكِتَابُ") == " وَ+الْ+كِتَابُ"


def test_auto_cuts_arabic_far_better_than_plain_training(tmp_path, arabic):
    text, gold = write(tmp_path / "ar.txt", arabic), data_path("eval/ar_morphemes.tsv")
    plain, aware = (
        morphscore.score(train(text, 12_000, morphemes=m), gold) for m in (None, "auto")
    )
    assert aware.precision > 2 * plain.precision and aware.recall > 2 * plain.recall


def test_auto_discovers_the_affixes_of_other_languages():
    rng = random.Random(1)
    stems = ["".join(rng.choices("bcdfghjmnpstvz", k=5)) for _ in range(80)]
    divide = learnt("auto", " ".join(f"{stem} {stem}lar ki{stem}" for stem in stems))
    for stem in stems:
        assert [divide(w) for w in (stem, f"{stem}lar", f"ki{stem}")] == [
            *(stem, f"{stem}+lar", f"ki+{stem}")
        ]


@pytest.mark.parametrize(
    ("name", "listing"),
    [
        ("sides.txt", "un-\nre-\n-ing\n-ed\n"),
        ("windows.txt", '\ufeffun+ \r\n\r\n"re+"\r\n+ing\t\r\n+ed'),
        ("bare.txt", "un\nre\ning\ned\n"),
        ("words.tsv", "unlocking\tun lock ing\nreloaded\tre load ed\n"),
        ("counts.txt", "# affix, count\nun-\t12\nre-\t7\n-ing\t0.5\n-ed\t1,200\n"),
        ("uniq.txt", "     12 un-\n      7 re-\n-ing 1.2e3\n-ed,5%\n"),
        ("notes.csv", "un-,12,negative\nre-,7,once more\n-ing,3,\n-ed,1,past\n"),
        ("word.txt", "un\u2013\n\u200fre\u2011\u200e\n\u2013ing\n\u2212ed\n"),
        ("sheet.csv", 'unlocking,un,lock,ing,checked\n"re load ed";"reloaded"\n'),
        ("morf_map.json", '{"un": "\ue000", "re": "\ue001", "ing": "\ue002", "ed": "\ue003"}'),
    ],
)
def test_each_form_of_list_divides_words_that_it_does_not_hold(tmp_path, name, listing):
    divide = learnt(write(tmp_path / name, listing), ENGLISH)
    for form in FORMS:
        assert divide("".join(form)) == "+".join(filter(None, form))


def test_headings_are_left_out_with_a_warning(tmp_path):
    plain = read_list(write(tmp_path / "plain.csv", "un-,12\n"))
    with pytest.warns(UserWarning, match="taken for a heading") as caught:
        assert read_list(write(tmp_path / "a.csv", "My list,\n\naffix,count\nun-,12\n")) == plain
    assert [str(warning.message)[:6] for warning in caught] == ["Line 1", "Line 3"]


@pytest.mark.parametrize(("listed", "used"), [("\xe9", "e\u0301"), ("e\u0301", "\xe9")])
def test_a_list_matches_text_that_stores_accents_the_other_way(tmp_path, listed, used):
    listing = write(tmp_path / "list.tsv", f"-{listed}s\n{listed}tuis\t{listed} tuis\n")
    divide = learnt(listing, f"port port{used}s mont mont{used}s {used}tuis")
    assert (divide(f"port{used}s"), divide(f"{used}tuis")) == (f"port+{used}s", f"{used}+tuis")


def test_vowelled_affixes_match_text_with_and_without_vowels(tmp_path):
    divide = learnt(write(tmp_path / "list.txt", "وَـ\n"), "كتاب وكتاب قلم وَقَلَم")
    assert (divide("وكتاب"), divide("وَقَلَم")) == ("و+كتاب", "وَ+قَلَم")


def test_a_listed_word_is_cut_as_listed(tmp_path):
    listing = write(tmp_path / "list.tsv", "-ing\nwalking\twa lking\n")
    assert learnt(listing, ENGLISH)("(walking") == "(wa+lking"


def test_tokens_end_between_the_listed_morphemes(tmp_path):
    listing, text = write(tmp_path / "m.txt", "un-\nre-\n-ing\n-ed"), write(tmp_path / "t", ENGLISH)
    wholes = {"".join(form[a:b]) for form in FORMS for a in range(3) for b in range(a, 4)}

    def straddling(**options):
        tokenizer = train(text, 330, **options)
        tokens = (tokenizer.decode([n]).strip() for n in range(256, tokenizer.vocab_size))
        return [t for t in tokens if t not in wholes and not any(t in m for m in [*STEMS, "ing"])]

    assert straddling(morphemes=listing) == []
    assert straddling() != []


def test_a_sarf_map_holds_the_listed_morphemes_each_as_one_token(tmp_path):
    listing, text = write(tmp_path / "m.txt", "un-\n-ing\nال-"), write(tmp_path / "t", ENGLISH)
    train(text, 300, morphemes=listing, sarf=True, out=tmp_path / "out")
    tokenizer = isotok.load(tmp_path / "out")
    assert list(sarf.morpheme_map(tokenizer.spec)) == ["un", "ing", "ال"]
    assert tokenizer.count("ال") == 1
    assert_lossless(tokenizer, awkward_texts())
    with pytest.raises(isotok.InputError, match="too small for a map of 3 morphemes"):
        train(text, 258, morphemes=listing, sarf=True)


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        (b"", "holds no morphemes"),
        (b"un-\nre, ing\n", "Line 2 of"),
        (b"walked\twalk ing\n", "Line 1 of"),
        (b"un,re,ing\n", "Line 1 of"),
        (b"un-,12\n#NAME?,7\n", "Line 2 of .* took an affix for a formula"),
        (b"un-,n/a\nre-,7\n", "Line 1 of"),
        (b"un-,12,re-,7\n", "Line 1 of"),
        (b"cats\t3\tcat s\nflies\t4\tfly s\n", "Line 2 of"),
        (b"un-\nful,12,less,7\n", "Line 2 of"),
        (b"un-\t5\tre\t7\n", "Line 1 of"),
        (b"-ing -ed -s\nun-\n", "Line 1 of"),
        (b"-'s\nun-\n", "Line 1 of"),
        (b"caf\xe9\n", "not UTF-8"),
    ],
)
def test_a_list_of_no_known_form_is_refused(tmp_path, listing, message):
    (tmp_path / "list.txt").write_bytes(listing)
    with pytest.raises(isotok.InputError, match=message):
        read_list(tmp_path / "list.txt")
