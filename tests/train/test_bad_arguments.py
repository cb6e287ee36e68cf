"""A wrong argument ends in one of isotok's own errors."""

import inspect

import pytest
from support.bad_arguments import leaks
from support.trained import write

from isotok.train import extend, train


@pytest.fixture
def text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "en.txt", "low lower lot\n")


@pytest.mark.parametrize("name", inspect.signature(train).parameters)
def test_train(text, name):
    assert leaks(train, {"files": text, "vocab_size": 258}, name) == []


@pytest.mark.parametrize("name", inspect.signature(extend).parameters)
def test_extend(text, name):
    assert leaks(extend, {"base": train(text, 258), "files": text, "add": 1}, name) == []


def test_special_tokens_may_be_those_of_another_tokenizer(text):
    first = train(text, 258, special_tokens=["<s>"])
    assert train(text, 258, special_tokens=first.special_tokens).special_tokens == {"<s>": 257}
