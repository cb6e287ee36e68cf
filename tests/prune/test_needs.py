"""The ids that a vocabulary can best give up."""

import pytest
from support.random_pipelines import numbered
from support.shared_data import load, ntrex_lines

import isotok
from isotok.prune.needs import spare_ids
from isotok.prune.renumbering import renumbered
from isotok.spec import Bpe, Spec


def test_a_token_goes_only_after_all_that_are_made_of_it():
    tokens = [*"abc", "abc", "cc", "bb", "ab"]
    spec = Spec(Bpe(numbered(tokens), [("a", "b"), ("ab", "c"), ("c", "c"), ("b", "b")]))
    assert [tokens[n] for n in spare_ids(spec, 3, [tokens.index("bb")])] == ["cc", "abc", "ab"]
    with pytest.raises(isotok.InputError, match="Only 2 tokens"):
        spare_ids(spec, 3, [tokens.index("abc")])


def test_text_keeps_its_ids_and_every_token_that_is_left_can_still_form():
    old, lines = load("vocab/llama2"), ntrex_lines("eng")[::10]
    before = old.encode_batch(lines)
    spare = spare_ids(old.spec, 5000, before.ids.tolist())
    same = {n: n for n in old.spec.tokens_by_id().keys() - spare}
    new = isotok.Tokenizer(renumbered(old.spec, same))
    assert new.encode_batch(lines).tolist() == before.tolist()
    left = new.spec.model.vocab
    assert len(left) == len(old.spec.model.vocab) - 5000
    alone = [isotok.Tokenizer(Spec(tok.spec.model)).encode_batch(left) for tok in (old, new)]
    assert alone[0].tolist() == alone[1].tolist()
