import numpy as np
import pytest
from support.shared_data import load

import isotok

BERT = "google-bert/bert-base-uncased"
TEXTS = ["one", "two and three more", ""]


@pytest.mark.parametrize("tensors", [None, "np", "pt"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"padding_side": "left", "pad_to_multiple_of": 8},
        {"padding": "max_length", "max_length": 9},
    ],
)
def test_every_shape_equals_transformers(options, tensors):
    from transformers import AutoTokenizer

    tok, reference = load(BERT), AutoTokenizer.from_pretrained(BERT)
    options = options | {"return_tensors": tensors}
    rows = [dict(tok(text, "b", return_special_tokens_mask=True), label=1) for text in TEXTS]
    ids = [row["input_ids"] for row in rows]
    for encoded in (rows, dict(tok(TEXTS)), {"input_ids": ids}):
        ours, theirs = tok.pad(encoded, **options), reference.pad(encoded, **options)
        assert list(ours) == list(theirs)
        for name, value in ours.items():
            assert np.array_equal(value, theirs[name]) and type(value) is type(theirs[name])
    assert np.array_equal(tok.pad(ids, **options).input_ids, theirs.input_ids)


def test_labels_are_padded_out_of_the_loss():
    rows = [{"input_ids": np.array([5, 6]), "labels": [-100, 6]}, {"input_ids": [7], "labels": [7]}]
    assert load(BERT).pad(rows) == {
        "input_ids": [[5, 6], [7, 0]],
        "labels": [[-100, 6], [7, -100]],
        "attention_mask": [[1, 1], [1, 0]],
    }


def test_the_rows_of_a_batch_and_no_rows():
    tok = load(BERT)
    assert tok.pad(tok.encode_batch(["a", "a a", ""])).input_ids == [[1037, 0], [1037] * 2, [0, 0]]
    assert tok.pad([]).input_ids == []


@pytest.mark.parametrize(
    ("encoded", "message"),
    [
        ([1, 2], "put a single row in a list"),
        ({"ids": [[1]]}, "no input_ids"),
        ([[1.5]], "input_ids holds what is no integer"),
        ([{"input_ids": [1], "text": "a"}], "text holds what is no integer"),
        ([{"input_ids": [1], "labels": [1, 2]}], "labels has neither"),
        ([{"input_ids": [1], "labels": [1]}, {"input_ids": [1]}], "labels has 1 rows"),
    ],
)
def test_bad_rows(encoded, message):
    with pytest.raises(isotok.IsotokError, match=message):
        load(BERT).pad(encoded)
