"""The frozen tables against a new probe, and against the reference in contexts it did not use."""

import random
import subprocess
import sys
from itertools import groupby, pairwise
from pathlib import Path

import pytest
from support.gguf_files import need_llama_cpp
from tokenizers import normalizers, pre_tokenizers

from isotok import unicode
from isotok.unicode import charset


def members(chars):
    return [chr(code) for span in charset.ranges(chars) for code in range(*span)]


def test_a_new_probe_gives_the_frozen_tables(tmp_path):
    need_llama_cpp()
    command = [sys.executable, "-m", "tools.unicode_probe", "--out", tmp_path]
    root = Path(__file__).parents[2]
    report = subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout
    assert "Differences from unicodedata" in report
    names = sorted(path.name for path in unicode.TABLES.iterdir())
    assert sorted(path.name for path in tmp_path.iterdir()) == names
    stale = [n for n in names if (tmp_path / n).read_text() != (unicode.TABLES / n).read_text()]
    assert not stale


def test_set_operations_agree_with_python_sets():
    rng = random.Random(0)
    for _ in range(300):
        left, right = ("".join(rng.choices("\0abcdefg\U0010ffff", k=5)) for _ in range(2))
        a, b = charset.from_text(left), charset.from_text(right)
        assert members(charset.union(a, b)) == sorted({*left, *right})
        assert members(charset.intersection(a, b)) == sorted({*left} & {*right})
        assert members(charset.intersection(a, charset.complement(b))) == sorted({*left} - {*right})
        assert charset.contains(a, ord("c")) == ("c" in left)


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("white_space", "\t\x85\u3000", "\x1c\u200b"),
        ("numeric", "1½Ⅳ१", "a一"),
        ("bert_punctuation", "$^¿。", "€\u2e43"),
        ("bert_removed", "\0\ufffd\u200d\ue000\v", "\t\n\u0378"),
        ("bert_space", " \t\n\u3000", "\v\x85"),
        ("bert_chinese", "中\U0002b920", "あ\U0002b820"),
        ("bert_nonspacing", "\u0301\u0941", "\u093e"),
        ("combining_mark", "\u0301\u093e\u20dd", "a\u07fd"),
        ("nmt_removed", "\x01\x7f", "\0\t"),
        ("nmt_space", "\t\u200d\u2581", "\v\xa0"),
        ("rust_word", "a_\u200d\u0301", "½-"),
        ("rust_space", " \x85", "\x1c"),
        ("any_script", " \u0378", "a1\n"),
    ],
)
def test_known_members(name, inside, outside):
    chars = unicode.char_set(name)
    assert "".join(c for c in inside + outside if charset.contains(chars, ord(c))) == inside


def decompose(text, compatibility):
    rank = unicode.combining_classes()
    runs = groupby(text.translate(unicode.decompositions(compatibility)), lambda c: ord(c) in rank)
    return "".join("".join(sorted(run, key=lambda c: rank.get(ord(c), 0))) for _, run in runs)


def compose(text):
    rank, pairs = unicode.combining_classes(), unicode.compositions()
    out, starter = [], None
    for char in text:
        own = rank.get(ord(char), 0)
        reaches = starter is not None and (starter == len(out) - 1 or rank[ord(out[-1])] < own)
        if reaches and out[starter] + char in pairs:
            out[starter] = chr(pairs[out[starter] + char])
            continue
        starter = starter if own else len(out)
        out.append(char)
    return "".join(out)


def test_the_tables_normalise_as_the_reference_does():
    rng = random.Random(1)
    jamo = {chr(code) for code in range(0x1100, 0x1200)}
    pools = [
        [chr(code) for code, full in unicode.decompositions(True).items() if not jamo & {*full}],
        [*map(chr, unicode.combining_classes()), "\u07fd", "\u1df6"],
        list(unicode.compositions()),
        [pair[1] for pair in unicode.compositions()],
        list(map(chr, unicode.lowercase())),
    ]
    for _ in range(5000):
        text = "".join(rng.choice(rng.choice(pools)) for _ in range(6))
        assert decompose(text, False) == normalizers.NFD().normalize_str(text)
        assert decompose(text, True) == normalizers.NFKD().normalize_str(text)
        assert compose(decompose(text, False)) == normalizers.NFC().normalize_str(text)
        assert compose(decompose(text, True)) == normalizers.NFKC().normalize_str(text)
        assert text.translate(unicode.lowercase()) == normalizers.Lowercase().normalize_str(text)


def test_grapheme_classes_are_disjoint_and_hold_their_typical_members():
    classes = unicode.grapheme_classes()
    typical = {
        "control": "\0\r\n\u200b\U000e0001",
        "extend": "\u0301\ufe0f\U0001f3fb",
        "linker": "\u094d",
        "plain_extend": "\u200c",
        "zwj": "\u200d",
        "prepend": "\u0600\U000110bd",
        "spacing_mark": "\u093e\u0e33",
        "l": "\u1100",
        "v": "\u1161\U00016d63",
        "t": "\u11a8",
        "lv": "가",
        "lvt": "각",
        "pictographic": "©😀",
        "consonant": "क",
    }
    assert classes.keys() == typical.keys()
    for name, chars in typical.items():
        assert {*chars} <= {*members(classes[name])}, name
    everything = [char for chars in classes.values() for char in members(chars)]
    assert len(everything) == len({*everything})


def test_script_groups_part_where_the_reference_does():
    rng = random.Random(2)
    groups = [members(group) for group in unicode.scripts()]
    step = pre_tokenizers.UnicodeScripts()
    for one, other in pairwise(rng.sample(groups, len(groups))):
        runs = ["".join(rng.choices(group, k=20)) for group in (one, other)]
        assert [piece for piece, _ in step.pre_tokenize_str("".join(runs))] == runs
    covered = charset.union(unicode.char_set("any_script"), *unicode.scripts())
    assert charset.complement(covered) == (0xD800, 0xE000)
