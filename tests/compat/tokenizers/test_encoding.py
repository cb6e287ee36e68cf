"""The methods that change an Encoding."""

import copy
import pickle

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from support.drop_in import agree, fields, lookups
from support.shared_data import tokenizer_json

from isotok.compat.tokenizers import Encoding, Tokenizer


@pytest.fixture(scope="module")
def both():
    path = str(tokenizer_json("FacebookAI/roberta-base"))
    return tokenizers.Tokenizer.from_file(path), Tokenizer.from_file(path)


texts = st.lists(st.sampled_from(["a", " unbelievably", "  ", " 😀", "."]), max_size=4).map("".join)
directions, small = st.sampled_from(["left", "right"]), st.integers(0, 3)
changes = st.one_of(
    st.tuples(st.just("truncate"), st.integers(0, 9), st.integers(0, 2), directions),
    st.tuples(st.just("pad"), st.integers(0, 14), directions, small, small, st.just("<p>")),
    st.tuples(st.just("set_sequence_id"), st.just(0)),
    st.tuples(st.just("merge"), texts, st.integers(2, 9), st.booleans()),
    st.tuples(st.just("post_process"), st.booleans()),
    st.tuples(st.just("pickle")),
)


@settings(max_examples=200)
@given(st.lists(texts, min_size=1, max_size=2), st.lists(changes, max_size=3))
def test_changes_in_any_order(both, inputs, steps):
    def changed(tokenizer):
        encoding = tokenizer.encode(*inputs)
        for name, *arguments in steps:
            # These would make two sequences overlap, and tokenizers then picks one at random.
            if name in ("set_sequence_id", "post_process") and encoding.n_sequences > 1:
                continue
            if name == "merge":
                text, length, growing = arguments
                other = tokenizer.encode(text)
                other.truncate(length)
                encoding = type(encoding).merge([encoding, other], growing)
            elif name == "post_process":
                encoding = tokenizer.post_process(encoding, None, *arguments)
            elif name == "pickle":
                encoding = pickle.loads(pickle.dumps(encoding))
            else:
                getattr(encoding, name)(**dict(zip(KEYWORDS[name], arguments, strict=True)))
        return fields(encoding), lookups(encoding), repr(encoding)

    agree(changed, *both)


KEYWORDS = {
    "truncate": ["max_length", "stride", "direction"],
    "pad": ["length", "direction", "pad_id", "pad_type_id", "pad_token"],
    "set_sequence_id": ["sequence_id"],
}


def test_an_empty_encoding():
    assert fields(Encoding()) == fields(tokenizers.Encoding())
    assert fields(Encoding.merge([])) == fields(tokenizers.Encoding.merge([]))


def test_nothing_that_happens_later_changes_an_encoding(both):
    real, ours = map(copy.copy, both)
    words = ["a", " <mask>", "unbelievably", "long"]
    for tokenizer in (real, ours):
        tokenizer.enable_truncation(5)
    expected, encoding = (t.encode(words, is_pretokenized=True) for t in (real, ours))
    words.reverse()
    ours.no_truncation()
    ours.add_tokens(["long"])
    encoding.ids.clear()
    encoding.tokens.clear()
    encoding.overflowing[0].pad(20)
    copy.copy(encoding).set_sequence_id(1)
    assert fields(encoding) == fields(expected)


def test_words_is_deprecated(both):
    encoding = both[1].encode("a b")
    with pytest.deprecated_call():
        assert encoding.words == [None, 0, 1, None]


def test_unknown_characters_are_spelled_as_the_text_has_them():
    real = tokenizers.Tokenizer(tokenizers.models.Unigram([("<unk>", 0.0), ("\u2044", -1.0)], 0))
    real.normalizer = tokenizers.normalizers.NFKC()
    for tokenizer in (real, Tokenizer.from_tokenizers(real)):
        assert tokenizer.encode_batch(["a", "x½"])[1].tokens == ["x1", "\u2044", "2"]
