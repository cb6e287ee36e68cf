import itertools
import random
from unittest import mock

import pytest
from support import tokenizer_files
from support.shortcuts import with_shortcuts
from tokenizers import Regex, pre_tokenizers

import isotok
from isotok import spec
from isotok.compile.pattern import splitter
from isotok.compile.pattern.word_rules import Choices, word_rules
from isotok.compile.pre_tokenizers import compile_pre_tokenizers
from isotok.spec import split_patterns

PARTS = [*"aZ1 \n\t\r./'", "  ", "'s", "'S", "'ll", "'lL", "'Re", "'v", "123", "\x0b", "\x1c", "\0"]
OUTSIDE_ASCII = [*"éÉſ中\u0301٣\xa0\u2028’😀"]
CHOICES = [
    Choices(contractions, ignores_case, *rest)
    for contractions, ignores_case in [
        ("none", False),
        *itertools.product(["apart", "joined"], [False, True]),
    ]
    for rest in [(False,), *itertools.product([True], *[[False, True]] * 4)]
]


def tokenizer(source, dialect="oniguruma", before=()):
    split = spec.Split(spec.Pattern(source, dialect), "Isolated", False)
    model = spec.Bpe(tokenizer_files.byte_vocab())
    return isotok.Tokenizer(
        spec.Spec(model, pre_tokenizers=(*before, split, spec.ByteLevel(False, False)))
    )


def has_rules(source, dialect="oniguruma"):
    found = []

    def record(*arguments):
        found.append(word_rules(*arguments))
        return found[-1]

    with mock.patch.object(splitter, "word_rules", record):
        compile_pre_tokenizers(tokenizer(source, dialect).spec)
    return found[-1] is not None


def texts(rng, count, extra=()):
    """Few kinds of part a text, so that runs are long and cross the kernel's blocks."""
    for _ in range(count):
        parts = rng.sample([*PARTS, *extra], rng.randint(2, 6))
        runs = (rng.choice(parts) * rng.choice([1] * 20 + [5, 70]) for _ in range(100))
        yield "".join(runs)[: rng.choice([64, 128, rng.randint(1, 300)])]


def reference_pieces(source, text):
    split = pre_tokenizers.Split(Regex(source), "isolated")
    return [piece for piece, _ in split.pre_tokenize_str(text)]


@pytest.mark.parametrize("choices", CHOICES, ids=range(len(CHOICES)))
def test_the_kernels_split_as_the_regex_of_any_choices(choices):
    source = choices.regex()
    assert has_rules(source)
    tok = tokenizer(source)
    portable = with_shortcuts(tok, kernels="portable")
    for text in texts(random.Random(source), 150):
        assert tok.split(text) == portable.split(text) == reference_pieces(source, text), text


@pytest.mark.parametrize("name", ["GPT2", "R50K", "CL100K", "O200K", "LLAMA3", "QWEN"])
@pytest.mark.parametrize("before", [(), (spec.FixedLength(7),)], ids=["alone", "after a split"])
def test_published_patterns_get_rules_that_split_as_their_automata(name, before):
    source = getattr(split_patterns, name)
    assert has_rules(source, "tiktoken")
    tok = tokenizer(source, "tiktoken", before)
    plain = with_shortcuts(tok, word_rules=False)
    for text in texts(random.Random(name), 1500, OUTSIDE_ASCII):
        assert tok.split(text) == plain.split(text), text


@pytest.mark.parametrize(
    ("old", "new", "witness"),
    [
        (r"\p{L}+", r"\p{L}{1,40}", "a" * 41),
        (r"\p{N}|", r"\p{N}{1,4}|", "12345"),
        ("|'d", "", "a'da"),
        ("(?i:", "é\\.|(?i:", "é."),
        (r"|\s+(?!\S)", r"|\t\t\t\t\tq|\s+(?!\S)", "\t\t\t\t\tq"),
        (r"[\r\n]*", r"[\r\n]?", ".\n\n"),
    ],
)
def test_a_pattern_that_only_resembles_the_rules_keeps_its_own_pieces(old, new, witness):
    source = split_patterns.QWEN.replace(old, new)
    expected = reference_pieces(source, witness)
    assert expected != reference_pieces(split_patterns.QWEN, witness)
    assert tokenizer(source).split(witness) == expected
