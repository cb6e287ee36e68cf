"""Nothing reached through a Spec can change it."""

import copy
import pickle

import pytest
from support.tokenizer_files import document, write_json

import isotok
from isotok import spec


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
