"""An extension leaves the text of every other script alone."""

import random
from functools import cache

import pytest
import regex
from support.shared_data import EXHAUSTIVE, data_path, load, ntrex_lines
from support.trained import assert_references_agree, sample, sample_lines, write

import isotok
from isotok.corpus import Texts
from isotok.spec import NamedDecoder, Spec
from isotok.train import extend, patterns
from isotok.train.pieces import BYTES

GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
QWEN, LLAMA, FALLBACK = "vocab/qwen3", "vocab/llama3_1", "vocab/llama2"
SCRIPTS = {
    "hin": ["Devanagari"],
    "ben": ["Bengali"],
    "tha": ["Thai"],
    "arb": ["Arabic"],
    "fas": ["Arabic"],
    "jpn": ["Han", "Hiragana", "Katakana"],
    "mya": ["Myanmar"],
    "yor": ["Latin"],
}
PAIRS = [(QWEN, "hin"), (LLAMA, "tha"), (SMOL, "fas"), (GPT2, "jpn"), (FALLBACK, "ben")]
if EXHAUSTIVE:
    PAIRS = [
        (name, language) for name in (QWEN, LLAMA, SMOL, GPT2, FALLBACK) for language in SCRIPTS
    ]


@cache
def all_of_ntrex():
    files = sorted(data_path("ntrex").glob("*.txt"))
    return [line for path in files for line in path.read_bytes().decode().split("\n")]


def bare():
    """A base with nothing but the bytes, where every merge is the extension's."""
    spec = Spec(BYTES, pre_tokenizers=patterns.by_word(), decoders=(NamedDecoder("ByteLevel"),))
    return isotok.Tokenizer(spec)


def without(scripts, texts):
    own = regex.compile("|".join(rf"\p{{Script={script}}}" for script in scripts))
    return [text for text in texts if not own.search(text)]


def assert_same_ids(old, new, texts):
    before, after = old.encode_batch(texts), new.encode_batch(texts)
    assert before.ids.tobytes() == after.ids.tobytes()


@pytest.mark.parametrize(("name", "language"), PAIRS)
def test_all_of_ntrex_in_other_scripts_keeps_its_ids(tmp_path, name, language):
    old, lines = load(name), ntrex_lines(language)
    quoted = [line for other in ("eng", "khm", "tam", "rus") for line in ntrex_lines(other)[:8]]
    text = write(tmp_path / "new.txt", "\n".join(lines[:1500] + quoted))
    result = extend(old, text, 2000, out=tmp_path / "out")
    new = isotok.load(tmp_path / "out")
    assert result.scripts == SCRIPTS[language]
    assert new.count_batch(lines[1500:]).sum() < 0.9 * old.count_batch(lines[1500:]).sum()
    others = without(result.scripts, all_of_ntrex())
    assert len(others) > 30_000
    assert_same_ids(old, new, others)
    assert_references_agree(tmp_path / "out", lines[1500:] + all_of_ntrex()[::100])


@pytest.mark.parametrize("language", ["hi", "ar", "zh", "ru", "ta", "en"])
def test_random_characters_of_other_scripts_keep_their_ids(language):
    rng, base = random.Random(12), bare()
    result = extend(base, sample(language), 400)
    signs = sorted({*"".join(sample_lines(language))})
    # Neighbours in the code charts, and characters with the same last bytes.
    near = [chr(ord(char) ^ 1 << bit) for char in signs for bit in range(15)]
    pool = without([*result.scripts, "Unknown"], signs * 10 + near)
    texts = ["".join(rng.choices(pool, k=12)) for _ in range(5000)]
    assert len(result.replaces) == 400
    assert_same_ids(base, result.tokenizer, texts)


def test_a_script_counts_by_its_share_of_the_text_or_of_one_input(tmp_path):
    hindi = write(tmp_path / "hi.txt", "\n".join(sample_lines("hi") * 40))
    mixed = write(tmp_path / "all.txt", "\n".join(sample_lines("hi") * 40 + sample_lines("th")))
    stray = write(tmp_path / "README.txt", "Hindi news.")
    assert extend(bare(), [hindi, stray, sample("th")], 9).scripts == ["Devanagari", "Thai"]
    quoted = extend(bare(), mixed, 9)
    assert quoted.scripts == ["Devanagari"]
    assert quoted.notes == [
        "The text's Thai is taken for quotations and keeps its ids; to learn it too, give "
        "--script Devanagari --script Thai."
    ]
    named = extend(bare(), mixed, 50, scripts=["thai"])
    assert named.scripts == ["Thai"]
    assert_same_ids(bare(), named.tokenizer, sample_lines("hi"))
    assert named.tokenizer.count("ที่นี่") < bare().count("ที่นี่")


@pytest.mark.parametrize(
    ("copies", "scripts"),
    [
        ({"hi": 8, "th": 1, "en": 2}, ["Devanagari"]),
        ({"en": 9, "hi": 1}, ["Devanagari", "Latin"]),
        ({"en": 40, "hi": 1}, ["Latin"]),
        ({"hi": 3, "ta": 1, "th": 1, "ru": 1}, ["Cyrillic", "Devanagari", "Tamil", "Thai"]),
    ],
)
def test_the_scripts_of_a_mixed_text(copies, scripts):
    lines = [line for tag, count in copies.items() for line in sample_lines(tag) * count]
    assert extend(bare(), Texts(lines), 1).scripts == scripts


def test_signs_are_learnt_only_if_they_are_the_text_or_are_named(tmp_path):
    code = write(tmp_path / "code.txt", "print(value);\n" * 9)
    assert extend(bare(), code, 99).tokenizer.count(");\n") == 3
    assert extend(bare(), code, 99, scripts=["Latn", "Common"]).tokenizer.count(");\n") == 1
    result = extend(bare(), write(tmp_path / "emoji.txt", "😀😀\n" * 9), 4)
    assert result.tokenizer.count("😀") == 1 and "in any script" in result.notes[0]


def test_a_script_that_shares_its_first_bytes_is_learnt_with_a_note(tmp_path):
    result = extend(bare(), write(tmp_path / "sat.txt", "ᱥᱟᱱᱛᱟᱲᱤ\n" * 9), 20)
    assert result.tokenizer.count("ᱥᱟᱱᱛᱟᱲᱤ") == 1
    assert "E1 B1. So the characters of Lepcha" in result.notes[0]
