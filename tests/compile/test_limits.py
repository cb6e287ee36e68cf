"""Past each limit in docs/limits.md comes a refusal, within a cap on memory and CPU time.

The caps are far from what these cases need, and far below what they took without their limits.
"""

import base64
import json
import re
import struct
import subprocess
import sys

import pytest
from support.tokenizer_files import (
    BYTE_LEVEL,
    added,
    byte_vocab,
    document,
    rank_lines,
    tiktoken_of,
    write_json,
)

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, ({gigabytes} << 30,) * 2)
import isotok
try:
    tok = isotok.load(sys.argv[1])
    print({use})
except isotok.IsotokError as error:
    print(type(error).__name__, ascii(error))
"""
HAN = [chr(0x4E00 + n) for n in range(300)]
TEXT = {"Sequence": {"id": "A", "type_id": 0}}


def capped(folder, use="tok.decode(tok.encode('a' * 30 + 'é'))[:30]", gigabytes=1):
    program = CAPPED.format(use=use, gigabytes=gigabytes)
    result = subprocess.run([sys.executable, "-c", program, folder], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]
    return result.stdout.strip()


def saved(folder, **parts):
    return write_json(folder / "tokenizer.json", document(**parts)).parent


def assert_refused(output, message):
    assert re.match(f"UnsupportedError .*{message}", output), output


def splitting(pattern):
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}
    return sequence("pre_tokenizer", [split | {"invert": False}, BYTE_LEVEL])


def sequence(stage, steps):
    key = {"normalizer": "normalizers", "pre_tokenizer": "pretokenizers", "decoder": "decoders"}
    return {stage: {"type": "Sequence", key[stage]: steps}}


def replacing(old, new, kind="String"):
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def charsmap(replacement):
    """A step whose one rule replaces the letter a."""
    units = [0] * 512
    units[0], units[256 ^ 97], units[1] = 256 << 10, (256 ^ 97 ^ 1) << 10 | 0x100 | 97, 1 << 31
    blob = struct.pack("<513I", 2048, *units) + replacement.encode() + b"\0"
    return {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(blob).decode()}


def bpe(vocab, merges=()):
    return {"model": {"type": "BPE", "vocab": vocab, "merges": merges}}


def template(parts, ids):
    single = [TEXT, *[{"SpecialToken": {"id": "x", "type_id": 0}}] * parts]
    fields = {"single": single, "pair": [], "special_tokens": {"x": {"ids": [1] * ids}}}
    return {"post_processor": {"type": "TemplateProcessing", **fields}}


PATTERNS = {
    "length": ("a" * 20_001, "the limit is 20,000"),
    "nested groups": ("(" * 5000 + "a" + ")" * 5000, "more than 40 deep"),
    "nested classes": ("[" * 5000 + "a" + "]" * 5000, "more than 40 deep"),
    "piled repeats": ("a" + "{1,}" * 4000, "too many nested groups and repeats"),
    "count": ("a{1001}", "above 1,000"),
    "unrolled": ("(?:(?:a{1000}){1000}){1000}", "more than 50,000"),
    "ranges": ("(?i)" + r"[\p{L}]" * 2800, "more than 200,000 ranges"),
    "intersections": ("[" + r"\w&&" * 4900 + "a]", "more than 200,000 ranges"),
    "kinds": ("|".join(HAN), "more than 128 kinds"),
    "states": ("[ab]{30}a", "too many automaton states"),
    "lookbehind states": ("(?<=a.{1000})b", "lookbehinds need too many"),
    "lookbehind work": ("(?<=(?:.{1000}){49})" + "|".join(HAN[:100]), "lookbehinds need too many"),
}
STEPS = {
    "normalisers": (sequence("normalizer", [{"type": "Nmt"}] * 1001), "normaliser steps.*1,000"),
    "splits": (
        sequence("pre_tokenizer", [{"type": "Whitespace"}] * 1001),
        "pre-tokenizer steps.*1,000",
    ),
    "decoders": (sequence("decoder", [{"type": "Fuse"}] * 1001), "decoder steps.*1,000"),
    "spelling": (sequence("pre_tokenizer", [BYTE_LEVEL] * 40), "ByteLevel and Metaspace.*4"),
    "fixed length": ({"pre_tokenizer": {"type": "FixedLength", "length": 10_001}}, "10000; lower"),
    "template": (template(20_000, 50_000), "template.*1,000"),
    "decoder key": (sequence("decoder", [{"type": "Fuse"}, replacing("a" * 10**6, "")]), "1,024"),
    "id": (bpe(byte_vocab() | {"ab": 2**21 - 1}), "limit is 2097150"),
    "token": (bpe(byte_vocab("a" * 8193)), "limit is 8192"),
    "added token": ({"added_tokens": [added("a" * 8193)]}, "limit is 8192"),
}
GROWTH = {
    "doubling": sequence("normalizer", [replacing("a", "aa")] * 40),
    "one step": sequence("normalizer", [replacing("a", "a" * 10**6)]),
    "bytes": sequence("normalizer", [{"type": "ByteLevel"}] * 40),
    "charsmap": sequence("normalizer", [charsmap("a" * 10**5)] * 2),
    "decoder doubling": sequence("decoder", [replacing("a", "aa")] * 40),
    "decoder in turns": sequence("decoder", [replacing("a", "bb"), replacing("b", "aa")] * 20),
    "decoder regex": sequence("decoder", [replacing("x*", "a", "Regex")] * 40),
    "decoder bytes": sequence("decoder", [replacing(" ", "ĠĠ"), BYTE_LEVEL] * 40),
    "decoder suffix": sequence("decoder", [{"type": "BPEDecoder", "suffix": ""}] * 40),
}
WITHIN_LIMITS = {
    "nested loops": splitting("(?:" * 39 + "a" + ")+" * 39),
    "lazy options": splitting("a??" * 6000),
    "piled {1}": splitting("(?:" + "a|" * 4000 + "b)" + "{1}" * 3000),
    "independent replacements": sequence("normalizer", [replacing(c, "xyz") for c in HAN[:60]])
    | sequence("decoder", [BYTE_LEVEL, *(replacing(char, "xyz") for char in HAN)]),
    "longest token": {"added_tokens": [added("a" * 8192)]},
    "many added tokens": {"added_tokens": [added(f"<|reserved_{n}|>") for n in range(50_000)]},
}


@pytest.mark.parametrize("name", PATTERNS)
def test_patterns(tmp_path, name):
    pattern, message = PATTERNS[name]
    assert_refused(capped(saved(tmp_path, **splitting(pattern))), message)


@pytest.mark.parametrize("name", STEPS)
def test_steps_and_vocabularies(tmp_path, name):
    parts, message = STEPS[name]
    assert_refused(capped(saved(tmp_path, **parts)), message)


@pytest.mark.parametrize("name", GROWTH)
def test_growth(tmp_path, name):
    # A long text, since the search for places to divide it runs the normalisers too.
    for length in (30, 10**6)[: 1 if "decoder" in name else 2]:
        output = capped(saved(tmp_path, **GROWTH[name]), f"tok.count('aé' * {length})")
        assert_refused(output, "256")


@pytest.mark.parametrize("name", WITHIN_LIMITS)
def test_hard_files_within_the_limits_work(tmp_path, name):
    assert capped(saved(tmp_path, **WITHIN_LIMITS[name])) == "a" * 30


def test_merges(tmp_path):
    folder = saved(tmp_path, **bpe(byte_vocab("ab"), ["a b"] * (2**22 - 1)))
    assert_refused(capped(folder, gigabytes=2), "limit is 4194302")


def test_text_that_cannot_be_divided(tmp_path):
    folder = saved(tmp_path, **bpe(byte_vocab("aa"), ["a a"]))
    assert_refused(capped(folder, "tok.count('a' * (2**29 + 1))"), "limit is 536870912")


def test_a_huge_token_in_vocab_json(tmp_path):
    write_json(tmp_path / "vocab.json", byte_vocab("a" * 10**6, *HAN))
    (tmp_path / "merges.txt").write_text("#version: 0.2\n")
    assert_refused(capped(tmp_path), "limit is 8192")


def test_morphemes(tmp_path):
    folder = saved(tmp_path, added_tokens=[added("a" * 8192, special=False)])
    write_json(folder / "morf_map.json", {"b" * 256: "\ue000"})
    assert capped(folder, "tok.decode(tok.encode('b' * 2560))") == "b" * 2560
    write_json(folder / "morf_map.json", {"b" * 10**6: "\ue000"})
    assert_refused(capped(folder), "more than 256")


def test_deeply_nested_json(tmp_path):
    steps = '{"type": "Sequence", "normalizers": [' * 100_000 + "]}" * 100_000
    text = json.dumps(document(normalizer="here")).replace('"here"', steps)
    (tmp_path / "tokenizer.json").write_text(text)
    assert re.match("FormatError .*(depth|recursion|deeply)", capped(tmp_path))


@pytest.mark.parametrize(
    "source",
    [
        "{{ 'a' * 10**10 }}",
        "{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}",
        "{% for i in range(99999) %}{{ 'a' * 99999 }}{% endfor %}",
        "{{ 9 ** (9 ** 9) }}",
        "a" * 250_001,
    ],
    ids=["value", "steps", "output", "integer", "source"],
)
def test_chat_templates(tmp_path, source):
    write_json(tmp_path / "tokenizer_config.json", {"chat_template": source})
    use = "tok.encode_chat([dict(role='user', content='a')])"
    assert_refused(capped(saved(tmp_path), use), "limit")


def ranks_of_one_letter(folder, longest):
    path = folder / "ranks.tiktoken"
    path.write_bytes(rank_lines(*(b"a" * size for size in range(2, longest + 1))))
    write_json(folder / "ranks.tiktoken.json", {"pat_str": r"\S+|\s+", "special_tokens": {}})
    return path


def test_long_tokens_that_join_in_every_way(tmp_path):
    path = ranks_of_one_letter(tmp_path, 300)
    expected = tiktoken_of(path).encode("a" * 1000)
    assert capped(path, "tok.encode('a' * 1000)") == str(expected)
    assert_refused(capped(ranks_of_one_letter(tmp_path, 8192)), "merges")
