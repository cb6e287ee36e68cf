"""`isotok verify`: that it passes what is exact, and catches and shrinks what is not."""

import json
import sys
from dataclasses import replace

import pytest
import tokenizers
from support.command_line import isotok_cli
from support.shared_data import source
from tokenizers import decoders, models, normalizers, pre_tokenizers

import isotok
from isotok import spec
from isotok.spec.byte_alphabet import ALPHABET
from isotok.verify.comparison import Comparison
from isotok.verify.counterparts import Counterpart, its_reference
from isotok.verify.references import Reference
from isotok.verify.samples import code_point_sweep, generated
from isotok.verify.shrinking import shrink

MERGES = [("t", "h"), ("th", "e"), ("1", "2"), ("q", "z")]


def save(path, merges=MERGES, first=(), added=(), **parts):
    tokens = [*first, *ALPHABET, *map("".join, MERGES)]
    tokenizer = tokenizers.Tokenizer(models.BPE({t: n for n, t in enumerate(tokens)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(list(added))
    for name, part in parts.items():
        setattr(tokenizer, name, part)
    tokenizer.save(str(path))
    return path


@pytest.fixture
def small(tmp_path):
    return save(tmp_path / "small.json")


@pytest.fixture
def plant(monkeypatch, small):
    """Makes isotok misread the small tokenizer, which the reference still reads rightly."""

    def plant(**changes):
        faulty = isotok.Tokenizer(replace(isotok.load(small).spec, **changes))
        monkeypatch.setattr("isotok.load", lambda source, **options: faulty)

    return plant


def report(tokenizer, *args):
    result = isotok_cli("verify", "-t", tokenizer, "--quick", "--json", *args)
    found = json.loads(result.out)
    assert result.status == (0 if found["ok"] else 1)
    return found


def examples(found):
    return [example for check in found["checks"] for example in check["examples"]]


def rewriting(old, new):
    return spec.Replace(spec.Pattern(old, "literal"), new)


@pytest.mark.parametrize(
    "name",
    [
        "openai-community/gpt2",
        "FacebookAI/roberta-base/vocab.json",
        "sentence-transformers/all-MiniLM-L6-v2",
        "google-bert/bert-base-uncased/vocab.txt",
        "google-t5/t5-small/spiece.model",
        "p50k_base",
        "vocab/tiktoken/qwen.tiktoken",
        "vocab/mistral/tekken_240718.json",
    ],
)
def test_every_format_passes(name):
    if name.endswith("vocab.json"):
        source(name.replace("vocab.json", "merges.txt"))
    found = report(source(name))
    assert (found["ok"], examples(found)) == (True, [])
    assert all(check["inputs"] > check["unanswered"] == 0 for check in found["checks"])


def test_a_planted_fault_is_found_and_shrunk(small, plant):
    plant(normalizers=(rewriting("'re", "'r"),))
    found = report(small)
    assert not found["ok"]
    assert examples(found) == [
        {"input": "'re", "ours": [39, 114], "theirs": [39, 114, 101], "explanation": None}
    ]
    text = isotok_cli("verify", "-t", small, "--quick").out
    assert "FAIL encode generated strings" in text
    assert 'input  "\'re"' in text


def test_the_sweep_finds_a_fault_at_one_code_point(small, plant):
    character = chr(101 * 5000)
    plant(normalizers=(rewriting(character, "?"),))
    assert [example["input"] for example in examples(report(small))] == [character]


def test_a_fault_that_only_the_users_file_shows(small, plant, tmp_path):
    plant(normalizers=(rewriting("quartz\r\n", ""),))
    assert report(small)["ok"]
    path = tmp_path / "text.txt"
    path.write_bytes(b"some text\r\n" * 500 + b"rose quartz\r\n" + b"and more\r\n" * 500)
    assert [example["input"] for example in examples(report(small, path))] == ["quartz\r\n"]


def test_a_planted_decoding_fault(small, plant):
    plant(decoders=(rewriting("the", "teh"), spec.NamedDecoder("ByteLevel")))
    assert examples(report(small)) == [
        {"input": [257], "ours": "teh", "theirs": "the", "explanation": None}
    ]


@pytest.mark.parametrize(
    ("changes", "minimal", "cause"),
    [
        ({"merges": MERGES[:2]}, "12", "Model"),
        ({"normalizer": normalizers.Replace("the", "x")}, "the", "Normaliser"),
        ({"added": ["World"]}, "World", "Added tokens"),
        (
            {
                "pre_tokenizer": pre_tokenizers.Sequence(
                    [pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
                )
            },
            "12",
            "Splitting",
        ),
    ],
)
def test_against_says_where_two_loadings_part(small, tmp_path, changes, minimal, cause):
    found = report(small, "--against", save(tmp_path / "other.json", **changes))
    causes = {example["input"]: example["explanation"] for example in examples(found)}
    assert causes[minimal].startswith(cause)


def test_shifted_ids_are_one_finding(small, tmp_path):
    found = report(small, "--against", save(tmp_path / "other.json", first=["<pad>"]))
    assert (found["ok"], examples(found)) == (False, [])
    assert found["notes"][0].startswith("Ids: 260 tokens have different ids")


def test_against_transformers_shows_the_step_that_it_drops():
    found = report("HuggingFaceTB/SmolLM2-135M-Instruct", "--against", "transformers")
    assert any(note.startswith("Splitting: the first has Digits") for note in found["notes"])
    assert examples(found)[0]["explanation"].startswith("Splitting")


def test_a_missing_reference_names_the_extra(small, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    result = isotok_cli("verify", "-t", small)
    assert result.status == 1
    assert "[verify]" in result.err


def test_a_tokenizer_from_no_file_is_told_a_way_that_works(small, tmp_path):
    made = isotok.Tokenizer(replace(isotok.load(small).spec, origin=spec.Origin()))
    with pytest.raises(isotok.UnsupportedError, match=r"save it, and verify what isotok\.load"):
        its_reference(made)
    made.save(tmp_path / "saved")
    assert its_reference(isotok.load(tmp_path / "saved")).theirs.name.startswith("tokenizers")


@pytest.mark.parametrize("options", [{"files": {"a.txt": None}}, {"quick": "false"}])
def test_a_wrong_option_is_refused_before_the_first_check(small, options):
    with pytest.raises(isotok.InputTypeError, match="must be"):
        next(Comparison(its_reference(isotok.load(small))).run(**options))


def test_the_sweep_has_every_code_point():
    assert len(set("".join(code_point_sweep()))) == 0x110000 - 0x800


def test_generated_strings_follow_the_seed_and_use_added_tokens():
    description = spec.Spec(spec.WordLevel({}), (spec.AddedToken(0, "<mine>"),))
    texts = generated(3, 100, description)
    assert texts == generated(3, 100, description) != generated(4, 100, description)
    assert any("<mine>" in text for text in texts)


def test_shrinking_leaves_nothing_that_can_go():
    assert shrink("x" * 999 + "a--b" + "y" * 99, lambda text: "a" in text and "b" in text) == "ab"
    assert shrink([1, 2, 3], lambda ids: True) == []


def test_an_error_is_a_mismatch_only_on_our_side(small):
    def fussy(texts):
        if any("b" in text for text in texts):
            raise ValueError("no b")
        return [list(text.encode()) for text in texts]

    tokenizer = isotok.load(small)
    counterpart = Counterpart(tokenizer, Reference("fussy", fussy, tokenizer.decode))
    check = Comparison(counterpart)._encode_check("texts", ["a", "abc", "c"])
    assert (check.inputs, check.mismatches, check.unanswered) == (3, 0, 1)

    lenient = Reference("lenient", fussy, lambda ids: tokenizer.decode([n for n in ids if n < 260]))
    (example,) = (
        Comparison(Counterpart(tokenizer, lenient))._decode_check("ids", [[1, 999, 2]]).examples
    )
    assert (example.input, example.theirs) == ([999], "")
    assert "InputError" in example.ours.error
