"""Whatever an argument holds, a call works or raises an IsotokError."""

import inspect
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from support.bad_arguments import BytesPath
from support.pack_corpora import GPT2, jsonl, write
from support.shared_data import load

import isotok
from isotok.corpus import Texts

ODD = [None, -1, 10**30, 1.5, b"x", "a\0b", "\ud800", "\ud800*", [], [3], {"a": 1}, len, object()]
ODD += [BytesPath(), slice(1)]


def counted(**arguments):
    return list(isotok.pack.count(**arguments))


@pytest.mark.parametrize("call", [isotok.pack.write, isotok.pack.count])
def test_each_argument_of_write_and_count(call):
    good = {"tokenizer": load(GPT2), "inputs": write(Path("a.jsonl"), jsonl(["a b", "c"]))}
    for name in inspect.signature(call).parameters:
        for number, value in enumerate(ODD):
            with suppress(isotok.IsotokError):
                if call is isotok.pack.write:
                    assert call(**good | {"folder": f"{name}{number}", name: value})["documents"]
                else:
                    assert all(file.documents == 2 for file in counted(**good | {name: value}))


@pytest.mark.parametrize("value", ODD, ids=range(len(ODD)))
def test_the_other_calls(value):
    for call in (isotok.pack.open, isotok.pack.tokenizer_hash):
        with pytest.raises(isotok.IsotokError):
            call(value)
    for name in ("documents", "name", "language"):
        with suppress(isotok.IsotokError):
            texts = Texts(**{"documents": ["a"], name: value})
            assert isotok.pack.write(load(GPT2), texts, name)["documents"] == 1


def test_an_index_is_one_integer_in_range():
    isotok.pack.write(load(GPT2), Texts(["a", "b"]), "out")
    pack = isotok.pack.open("out")
    for index in (None, 1.0, "0", slice(1), [0]):
        with pytest.raises(isotok.InputTypeError, match="must be an integer"):
            pack[index]
    for index in (2, -3, 10**30):
        with pytest.raises(IndexError, match="has 2 documents") as caught:
            pack[index]
        assert isinstance(caught.value, isotok.InputError)


@pytest.mark.parametrize(
    "name", ["format", "engine", "chat_variables", "shard_bytes", "eos", "progress"]
)
@pytest.mark.parametrize("value", [np.ones(2), 10**5000], ids=["array", "long number"])
def test_values_that_python_cannot_compare_or_print(name, value):
    with pytest.raises(isotok.IsotokError):
        isotok.pack.write(load(GPT2), Texts(["a"]), "out", **{name: value})


@pytest.mark.parametrize("eos", [None, 50256])
def test_the_end_token_is_a_switch_or_a_text(eos):
    with pytest.raises(isotok.InputTypeError, match="eos must be True, False or a token's text"):
        isotok.pack.write(load(GPT2), Texts(["a"]), "out", eos=eos)
