"""The native module's refusals, and the lifetime of the tables that its objects view."""

import gc

import numpy as np
import pytest

import isotok
from isotok import _native


@pytest.fixture
def tok(tmp_path):
    path = tmp_path / "vocab.txt"
    path.write_text("[UNK]\n[CLS]\n[SEP]\n[PAD]\n[MASK]\na\n##b\n")
    return isotok.load(path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tok: tok.count("a", parse_special=np.array([1, 2])), "True or False"),
        (lambda tok: tok.encode_batch(["a"], continues=None), "continues"),
        (lambda tok: tok.encode_batch(["a"], continues=[np.array([1, 2])]), "True or False"),
        (lambda tok: tok.encode_batch(np.array(3)), "list of str"),
        (lambda tok: tok.decode(np.array(1.5)), "integers"),
        (lambda tok: tok.safe_cut("a b", 0.5), "start"),
        (lambda tok: tok.encode_guarded("a b", [(0.5, 2)]), "literal"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(tok, call, message):
    with pytest.raises(isotok.InputTypeError, match=message):
        call(tok)


@pytest.mark.parametrize("max_chars", [-1, 2**70, 1.5])
def test_a_value_that_fits_no_table_is_a_format_error(max_chars):
    with pytest.raises(isotok.FormatError, match="WordPiece has a value"):
        _native.WordPiece(_native.Vocabulary({"a": 0}, {}), [], None, "##", max_chars)


def test_a_model_keeps_the_tables_of_its_vocabulary():
    model = _native.WordLevel(_native.Vocabulary({"a": 0, "b": 1}, {}), [], 0)
    added = _native.AddedTokens([], [], [], False)
    engine = _native.Engine(added, [], added, [], model, *[[]] * 5, _native.Shortcuts(), print)
    del model, added
    gc.collect()
    others = [_native.Vocabulary({"b": 0, "c": 1}, {}) for _ in range(50)]
    assert engine.encode("b", False, False) == [1]
    assert others[0].find("b") == 0
