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


@pytest.mark.parametrize("name", ["labels", "label", "label_ids", "shift_labels"])
def test_labels_are_padded_out_of_the_loss(name):
    rows = [{"input_ids": [5, 6], name: np.array([-100, 6])}, {"input_ids": [7], name: [7]}]
    assert load(BERT).pad(rows) == {
        "input_ids": [[5, 6], [7, 0]],
        name: [[-100, 6], [7, -100]],
        "attention_mask": [[1, 1], [1, 0]],
    }


@pytest.mark.parametrize("lengths", [(1, 2), (3, 3)])
def test_a_score_for_each_class_is_not_padded(lengths):
    rows = [{"input_ids": [5] * length, "labels": [0.0, 1.0, 0.5]} for length in lengths]
    labels = load(BERT).pad(rows, pad_to_multiple_of=8, return_tensors="np").labels
    assert (labels.tolist(), labels.dtype) == ([[0, 1, 0.5]] * 2, np.float32)


def test_arrays_and_tensors_stay_what_they_are():
    import torch

    for make, kind in ((np.array, np.ndarray), (torch.tensor, torch.Tensor)):
        rows = [{"input_ids": make(ids), "label": make(1)} for ids in ([5, 6], [7])]
        batch = load(BERT).pad(rows)
        assert {type(value) for value in batch.values()} == {kind}
        assert (batch.input_ids.tolist(), batch.label.tolist()) == ([[5, 6], [7, 0]], [1, 1])


def test_the_rows_of_a_batch_and_no_rows():
    tok = load(BERT)
    padded = tok.pad(tok.encode_batch(["a", "a a", ""]))
    assert padded.input_ids.tolist() == [[1037, 0], [1037] * 2, [0, 0]]
    assert tok.pad([]).input_ids == []


@pytest.mark.parametrize(
    ("encoded", "message"),
    [
        ([1, 2], "put a single row in a list"),
        ({"ids": [[1]]}, "no input_ids"),
        ([[1.5]], "input_ids holds what is no integer.*pass the ids"),
        ([{"input_ids": [1], "text": "a"}], "text holds what is no integer"),
        ([{"input_ids": [1], "labels": [1, 2]}], "labels has neither"),
        ([{"input_ids": [1], "labels": [1]}, {"input_ids": [1]}], "labels has 1 rows"),
    ],
)
def test_bad_rows(encoded, message):
    with pytest.raises(isotok.IsotokError, match=message):
        load(BERT).pad(encoded)


def test_a_trainer_collates_with_it_and_writes_a_checkpoint(tmp_path):
    import transformers

    tok = load(BERT)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.BertConfig(num_hidden_layers=1, **sizes)
    arguments = transformers.TrainingArguments(
        tmp_path, max_steps=1, report_to="none", use_cpu=True
    )
    rows = [dict(tok(text), label=1) for text in TEXTS]
    model = transformers.BertForSequenceClassification(config)
    transformers.Trainer(model, arguments, transformers.DataCollatorWithPadding(tok), rows).train()
    saved = transformers.AutoTokenizer.from_pretrained(tmp_path / "checkpoint-1")
    assert dict(saved(TEXTS)) == tok(TEXTS)
