"""Windows hold a pack's ids and labels, in the form that a DataLoader and a model take."""

import os
import pickle
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
import torch
from support.chat_records import QWEN, labelled, records
from support.pack_corpora import GPT2, documents, expected
from support.shared_data import load
from transformers import LlamaConfig, LlamaForCausalLM

import isotok
from isotok.corpus import Texts

LAYOUTS = ["npy", "megatron", "parquet"]
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def opened(name, inputs, **options):
    isotok.pack.write(load(name), inputs, "out", **options)
    return isotok.pack.open("out")


def listed(windows):
    assert all(array.dtype == np.int64 for window in windows for array in window.values())
    return [(window["input_ids"].tolist(), window["labels"].tolist()) for window in windows]


def padded(ids, mask, length):
    labels = [each if has_label else -100 for each, has_label in zip(ids, mask, strict=True)]
    return ids + [0] * (length - len(ids)), labels + [-100] * (length - len(ids))


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_texts_run_on_across_documents_and_shards(layout):
    texts = ["", *documents(30), "", "", *documents(2, longest=900, seed=2), ""]
    pack = opened(GPT2, Texts(texts), format=layout, shard_bytes=700)
    ids = [*chain(*expected(texts))]
    for length in (2, 7, 600, len(ids) - 1, len(ids), len(ids) + 5):
        cuts = (ids[start : start + length] for start in range(0, len(ids), length))
        wanted = [padded(cut, [True] * len(cut), length) for cut in cuts if len(cut) > 1]
        assert listed(pack.windows(length)) == wanted
    assert pack.mask(1).tolist() == [True] * len(pack[1])


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_conversations_stay_whole_and_every_window_has_a_label(layout):
    items = records(20) + records(4, longest=200, seed=1)
    pack, rows = opened(QWEN, items, chat=True, format=layout, shard_bytes=2000), labelled(items)
    for length in (2, 30, len(rows[0][0]), 300, 10_000):
        filled = [([], [])]
        for ids, mask in rows:
            if len(filled[-1][0]) + len(ids) <= length:
                filled[-1] = filled[-1][0] + ids, filled[-1][1] + mask
            else:
                cuts = (slice(start, start + length) for start in range(0, len(ids), length))
                filled += [(ids[cut], mask[cut]) for cut in cuts]
        wanted = [padded(ids, mask, length) for ids, mask in filled if any(mask[1:])]
        assert listed(pickle.loads(pickle.dumps(pack.windows(length)))) == wanted


def test_lengths_and_indices_are_checked():
    pack = opened(GPT2, Texts(["one two three"]))
    for length in (1, -1, 2.0, None, True, 10**30):
        with pytest.raises(isotok.IsotokError, match="window"):
            pack.windows(length)
    assert pack.windows(np.int64(4))[-1]["labels"].tolist() == [505, 734, 1115, -100]
    with pytest.raises(IndexError, match="1 windows"):
        pack.windows(4)[1]
    with pytest.raises(isotok.InputTypeError, match="must be an integer"):
        pack.windows(4)[:1]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_many_shards_stay_open_without_descriptors_until_nothing_views_them(layout):
    texts = [f"text {number}" for number in range(100)]
    pack = opened(GPT2, Texts(texts), format=layout, shard_bytes=10)
    before = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    rows = list(pack)
    assert len(os.listdir("/proc/self/fd")) <= before  # noqa: PTH208
    for path in Path("out").glob("0*"):
        path.unlink()
    assert [ids.tolist() for ids in pack] == expected(texts)
    del pack
    assert [ids.tolist() for ids in rows] == expected(texts)
    del rows
    assert str(Path("out").resolve()) not in Path("/proc/self/maps").read_text()


def test_a_model_learns_from_a_shuffling_loader_with_workers():
    # SmolLM2's template writes no tool calls.
    windows = opened(SMOL, records(10)[2:], chat=True, shard_bytes=500).windows(16)
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=49152, num_hidden_layers=1, **sizes))
    optimizer = torch.optim.Adam(model.parameters(), 0.05)
    losses = []
    # In a batch of one, a window without a label would make the loss NaN.
    for batch in torch.utils.data.DataLoader(windows, shuffle=True, num_workers=2):
        loss = model(**batch).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    assert len(losses) == len(windows)
    assert np.isfinite(losses).all()
    assert np.mean(losses[-3:]) < losses[0] - 1
