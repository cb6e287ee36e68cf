"""Nothing reached through a Spec can change it."""

import copy
import pickle
from dataclasses import FrozenInstanceError, asdict, replace

import pytest
from support.tokenizer_files import document, write_json

import isotok
from isotok import spec
from isotok.spec import Config, Digits, FixedLength, Split


@pytest.fixture
def loaded(tmp_path):
    write_json(tmp_path / "tokenizer.json", document())
    write_json(tmp_path / "tokenizer_config.json", {"eos_token": "ab", "own": {"a": [1]}})
    return isotok.load(tmp_path).spec


@pytest.mark.parametrize(
    "change",
    [
        lambda held: held.model.vocab.update(x=1),
        lambda held: held.model.vocab.pop("ab"),
        lambda held: held.model.merges.append(("a", "c")),
        lambda held: held.model.merges[0].clear(),
        lambda held: held.config.named_tokens.clear(),
        lambda held: held.config.other.clear(),
    ],
)
def test_a_change_is_refused(loaded, change):
    for held in (loaded, pickle.loads(pickle.dumps(loaded)), copy.deepcopy(loaded)):
        with pytest.raises((TypeError, AttributeError)):
            change(held)
        assert held == loaded


def test_what_a_spec_was_made_from_or_gave_out_is_not_part_of_it(loaded):
    vocab, merges = {"a": 0, "aa": 1}, ["a a"]
    model = spec.Bpe(vocab, merges)
    vocab.clear(), merges.clear()
    assert model == spec.Bpe({"a": 0, "aa": 1}, [("a", "a")])
    loaded.config["own"]["a"].clear()
    assert loaded.config["own"] == {"a": [1]}


def test_a_record_acts_as_a_frozen_dataclass():
    step = Split("a", invert=True)
    assert asdict(step) == {"pattern": "a", "behavior": "Isolated", "invert": True}
    assert {step} == {replace(Split("a"), invert=True)} != {Split("a")}
    assert Digits(True) != FixedLength(True)
    assert Config(other={"a": 1}) == Config()
    assert repr(step) == "Split(pattern='a', behavior='Isolated', invert=True)"
    with pytest.raises(FrozenInstanceError):
        step.invert = False
    with pytest.raises(FrozenInstanceError):
        del step.invert
    for values, named in [("", {}), ("abcd", {}), ("a", {"pattern": "b"}), ("a", {"other": 1})]:
        with pytest.raises(TypeError, match="Split"):
            Split(*values, **named)
