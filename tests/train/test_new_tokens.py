"""new_tokens.json names every id that the base's model has never seen."""

import json
import shutil

import pytest
from support.shared_data import data_path, load, ntrex_lines
from support.trained import sample, sample_lines, write

import isotok
from isotok.train import extend

GPT2 = "openai-community/gpt2"


def listed(folder):
    entries = json.loads((folder / "new_tokens.json").read_bytes())
    return {int(key): ids for key, ids in entries.items()}


def given(tokenizer, lines):
    return set(tokenizer.encode_batch(lines).ids.tolist())


def assert_spelled_by(old, new, replaces):
    for token_id, old_ids in replaces.items():
        assert new.token_bytes(token_id) == b"".join(map(old.token_bytes, old_ids))
        assert not replaces.keys() & old_ids


def test_old_ids_that_the_wider_pattern_reaches_are_listed(tmp_path):
    old, thai = load("vocab/qwen3"), ntrex_lines("tha")
    result = extend(old, sample("th"), 100, out=tmp_path)
    replaces = listed(tmp_path)
    assert replaces == result.replaces
    assert list(replaces)[:100] == list(range(old.vocab_size, old.vocab_size + 100))
    assert [old.decode([n]) for n in replaces[124033]] == ["ไม", "\u0e48"]
    assert_spelled_by(old, result.tokenizer, replaces)
    seen = given(old, [*thai, data_path("mono/th.txt").read_text(encoding="utf-8")])
    assert not seen & replaces.keys()
    assert given(result.tokenizer, thai) <= seen | replaces.keys()
    assert len(extend(old, sample("th"), 100, keep_marks=False).replaces) == 100


def test_old_ids_that_the_normaliser_kept_out_of_reach_are_listed():
    old = load("vocab/qwen3")
    result = extend(old, sample("ar"), 10, keep_normalizer=False, keep_marks=False)
    decomposed = {old.decode([n]) for n in result.replaces if n < old.vocab_size}
    assert "\xea\u0301" in decomposed and all(old.normalize(t) != t for t in decomposed)
    assert_spelled_by(old, result.tokenizer, result.replaces)


@pytest.mark.parametrize("way", ["in place", "to another folder", "from the result"])
def test_a_second_extension_keeps_the_first_map(tmp_path, way):
    first, out = tmp_path / "first", tmp_path / ("second" if "another" in way else "first")
    one = extend(load(GPT2), sample("hi"), 100, out=first)
    text = write(tmp_path / "more.txt", "\n".join(sample_lines("hi") + sample_lines("ta")))
    two = extend(one.tokenizer if "result" in way else first, text, 200, out=out, force=True)
    replaces = listed(out)
    assert list(replaces) == list(range(50257, 50557)) and one.replaces.items() < replaces.items()
    assert_spelled_by(load(GPT2), isotok.load(out), replaces)
    assert list(two.replaces) == list(range(50357, 50557))
    assert two.tokenizer.split("किताब தமிழ்") == ["किताब", " தமிழ்"]


def test_a_rerun_from_the_base_starts_a_new_map(tmp_path):
    extend(load(GPT2), sample("hi"), 100, out=tmp_path)
    assert extend(load(GPT2), sample("ta"), 50, out=tmp_path, force=True).replaces == listed(
        tmp_path
    )


def test_a_released_extension_keeps_its_map(tmp_path):
    folder = shutil.copytree(data_path("released/f8ecc5a/extended"), tmp_path / "extended")
    before = listed(folder)
    write(folder / "new_tokens.json", "\ufeff" + json.dumps(before, indent=2))
    result = extend(folder, sample("ta"), 20, out=folder, force=True)
    assert listed(folder) == before | result.replaces and len(result.replaces) == 20


@pytest.mark.parametrize(
    "content", ['{"50257": [1, 2], "300": [5], "-1": []}', "[1]", '{"1": 2}', ""]
)
def test_a_map_that_is_not_the_bases_is_left_out(tmp_path, content):
    load(GPT2).save(tmp_path)
    write(tmp_path / "new_tokens.json", content)
    result = extend(tmp_path, sample("hi"), 10, out=tmp_path / "out")
    assert listed(tmp_path / "out") == result.replaces
    assert any("is no map of ids" in note for note in result.notes) == ("300" not in content)
