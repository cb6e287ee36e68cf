import random

import pytest
from support.shared_data import data_path

import isotok
from isotok.sarf import repair_spacing

SUFFIXES = "ك ه ي ن م ت ها هم هن كم كن نا ون ين ات وا تم تن ني ته تك يم ية"


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("a   b \n\n c", "a b \n\n c"),
        ("ك َتب", "كَتب"),
        ("مد \u0651 \u064e", "مد\u0651\u064e"),
        ("هَذِهِ مَدْ رَسَةٌ مِنْ حَجَرٍ", "هَذِهِ مَدْرَسَةٌ مِنْ حَجَرٍ"),
        ("قَالَ يَكْ تُبُ", "قَالَ يَكْتُبُ"),
        ("كِتَ ابٌ", "كِتَابٌ"),
        ("ك َ ت َ ب َ", "كَتَبَ"),
        ("كَ تَ بَ", "كَتَبَ"),
        ("كَتَ بَ", "كَتَبَ"),
        ("كِ تَ ا بٌ جَ دِ ي دٌ", "كِتَابٌ جَدِيدٌ"),
        ("كِتَابً ا جَدِيدًا", "كِتَابًا جَدِيدًا"),
        ("قَالَ وَ كَتَبَ", "قَالَ وَكَتَبَ"),
        ("يَجِدُ اسْتَ غْفَرَ", "يَجِدُ اسْتَغْفَرَ"),
        ("ال كتاب", "الكتاب"),
        ("قال ال رجل (ال أول)", "قال الرجل (الأول)"),
        ("الْ كِتَابُ", "الْكِتَابُ"),
        ("ال معلم ون كتب ت ها .", "المعلمون كتبتها."),
        *((f"كتاب {suffix} هنا", f"كتاب{suffix} هنا") for suffix in SUFFIXES.split()),
        *((f"نعم {mark} لا", f"نعم{mark} لا") for mark in ".,!?;:،؛؟%"),
        ("2 0 2 0 15 و ١ ٢ ٣", "202015 و ١٢٣"),
        ("to user @ example . com . Then", "to user@example.com. Then"),
        ("first . last _ 2 @ mail . my - host . co . uk", "first.last_2@mail.my-host.co.uk"),
        ("a @ b . xyz", "a@b.xyz"),
        ("https : / / www . example . org", "https://www.example.org"),
        ("http :// example. gov . sa", "http://example.gov.sa"),
    ],
)
def test_rules(text, mended):
    assert repair_spacing(text) == mended


@pytest.mark.parametrize(
    "text",
    [
        "",
        "قال الرجل",
        "قَالَ الرَّجُلُ كَتَبَ زَيْدٌ",
        "كتاب هنا منذ تموز",
        "ال\nكتاب\nها 1\n2",
        "word ها",
        "It ended. Come in. It is a - b @ 5 each.",
    ],
)
def test_what_stays(text):
    assert repair_spacing(text) == text


def test_nothing_but_spaces_is_removed():
    rng = random.Random(0)
    parts = [*"كالهَّْ.:/@-1a\n\ud800", "ال", "com", "www", *"      "]
    for _ in range(3000):
        text = "".join(rng.choices(parts, k=rng.randrange(20)))
        assert repair_spacing(text).replace(" ", "") == text.replace(" ", "")


def test_whole_vowelled_words_stay_apart():
    words = data_path("eval/ar_diacritised.txt").read_text("utf-8").split()
    text = " ".join(word for word in words if all("\u0621" <= char <= "\u0652" for char in word))
    assert repair_spacing(text).count(" ") > 0.99 * text.count(" ")


def test_only_text_is_taken():
    with pytest.raises(isotok.InputTypeError, match="not bytes"):
        repair_spacing(b"a")
