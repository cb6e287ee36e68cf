"""Whatever an argument holds, a call works or raises an IsotokError."""

import inspect
import os
from contextlib import suppress
from pathlib import Path

import pytest
from support.pack_corpora import GPT2, jsonl, write
from support.shared_data import load

import isotok
from isotok.corpus import Texts


class BytesPath(os.PathLike):
    def __fspath__(self):
        return b"a.jsonl"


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
        with pytest.raises(isotok.InputTypeError, match="one integer"):
            pack[index]
    for index in (2, -3, 10**30):
        with pytest.raises(IndexError, match="has 2 documents"):
            pack[index]
