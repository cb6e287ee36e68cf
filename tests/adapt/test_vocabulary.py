"""Where adapt's choice of tokens is not extend's."""

import pytest
from support.shared_data import load
from support.trained import sample_lines

from isotok.adapt.vocabulary import extended
from isotok.corpus import Texts
from isotok.io.progress import silent
from isotok.train import extend

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def chosen(name, lines, add):
    return extended(load(name), [Texts(lines)], add, (), 1, silent)


@pytest.mark.parametrize(
    ("name", "language", "sign"),
    [(SMOL, "ar", "؛"), (SMOL, "hi", "।"), ("vocab/llama2", "ar", "؛")],
)
def test_a_frequent_sign_that_the_base_lacks_is_learnt(name, language, sign):
    lines = [f"{line}{sign} “12%”...!?" for line in sample_lines(language)] * 5 + ["🦉"]
    old, result = load(name), chosen(name, lines, 300)
    assert result.tokenizer.count(sign) < old.count(sign)
    assert f"U+{ord(sign):04X}" in result.notes[-1]
    others = [*sample_lines("en"), *sample_lines("zh"), " “12%”...!?", "🦉🦉"]
    assert result.tokenizer.encode_batch(others).tolist() == old.encode_batch(others).tolist()
    assert extend(old, Texts(lines), 300).tokenizer.encode(sign) == old.encode(sign)


def test_a_word_of_many_passages_goes_before_one_that_a_single_passage_repeats():
    passage = "क" + " the" * 5000
    lines = ["\n".join("ग" * 40), *[passage] * 20]
    old, scripts = load("openai-community/gpt2"), ["Devanagari"]
    plain = extend(old, Texts(lines), 1, scripts=scripts).tokenizer
    damped = extended(old, [Texts(lines)], 1, scripts, 1, silent).tokenizer
    assert [t.token_bytes(old.vocab_size).decode() for t in (plain, damped)] == ["ग", "क"]
