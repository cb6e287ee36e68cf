"""The table's shortcut and the decoder, against a plain recomputation."""

import unicodedata
from collections import Counter

import pytest
from support.shared_data import OTHER_FAMILIES, SENTENCEPIECE_MODELS, load
from support.tokenizer_files import TEXTS, write_json

import isotok
from isotok.cost import read_corpus
from isotok.cost.round_trip import Loss, RoundTrip
from isotok.cost.sentences import Sentences


def recomputed(tokenizer, sentences):
    changed, missing, fragments = 0, Counter(), 0
    for text in sentences.texts:
        ids = tokenizer.encode(text)
        pair = text, tokenizer.decode(ids, skip_special_tokens=True)
        ours, theirs = (unicodedata.normalize("NFC", "".join(side.split())) for side in pair)
        changed += ours != theirs
        missing += Counter(ours) - Counter(theirs)
        fragments += sum(
            data.decode(errors="replace").encode() != data
            for data in map(tokenizer.token_bytes, ids)
        )
    commonest = sorted(missing, key=lambda char: (-missing[char], char))[:5]
    return Loss(changed, missing.total(), tuple(commonest)), fragments


@pytest.mark.parametrize("name", ["vocab/qwen3", *OTHER_FAMILIES, *SENTENCEPIECE_MODELS])
def test_both_ways_equal_a_recomputation(name):
    tokenizer = load(name)
    texts = [text for column in read_corpus(limit=5).texts.values() for text in column]
    sentences = Sentences([*texts, *TEXTS[1:], "e \u0301", "\u0780"], False)
    batch, trip = tokenizer.encode_batch(sentences.texts), RoundTrip(tokenizer)
    expected = recomputed(tokenizer, sentences)
    assert trip._from_table(sentences, batch) == trip._from_decoder(sentences, batch) == expected


def test_an_opening_token_that_keeps_its_prefix_goes_to_the_decoder(tmp_path):
    model = {"type": "BPE", "vocab": {"#": 0, "a": 1, "#a": 2}, "merges": [["#", "a"]]}
    decoder = {"type": "WordPiece", "prefix": "#", "cleanup": False}
    tokenizer = isotok.load(write_json(tmp_path / "t.json", {"model": model, "decoder": decoder}))
    sentences = Sentences(["#a", "a#a"], False)
    found = RoundTrip(tokenizer).of(sentences, tokenizer.encode_batch(sentences.texts))
    assert found == (Loss(1, 1, ("#",)), 0)
