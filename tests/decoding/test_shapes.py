"""One id, rows, tensors, and ids that are no tokens."""

import numpy as np
import pytest
from support.command_line import isotok_cli
from support.shared_data import load, source
from transformers import AutoTokenizer

import isotok

GPT2, QWEN = "openai-community/gpt2", "vocab/qwen3"
FAMILIES = [
    QWEN,
    "vocab/llama2",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small/spiece.model",
]
ROWS = [[15496, 995, 50256], [17250, 612, 0]]
SHAPES = [995, [995], [[995], [612]], ROWS[0], ROWS, ROWS[:1], [], [[]]]


@pytest.fixture(params=["list", "numpy", "torch"])
def held(request):
    if request.param == "torch":
        torch = pytest.importorskip("torch", reason='needs torch: pip install ".[torch]"')
        return lambda ids: torch.tensor(ids, dtype=torch.long)
    return (lambda ids: np.array(ids, np.int64)) if request.param == "numpy" else lambda ids: ids


def test_each_shape_decodes_as_in_transformers(held):
    tok, auto = load(GPT2), AutoTokenizer.from_pretrained(GPT2)
    for options in ({}, {"skip_special_tokens": True}):
        for ids in map(held, SHAPES):
            assert tok.decode(ids, **options) == auto.decode(ids, **options)
        for ids in map(held, SHAPES[1:]):
            assert tok.decode_batch(ids, **options) == auto.batch_decode(ids, **options)
        assert tok.decode(list(map(held, ROWS)), **options) == auto.decode(ROWS, **options)
    assert tok.decode(held(ROWS)[0][1]) == " world"
    for call in (tok.decode, tok.decode_batch):
        with pytest.raises(isotok.InputTypeError, match="more than two dimensions"):
            call(held([ROWS]))


def test_a_stream_takes_what_generate_gives(held):
    stream = load(GPT2).stream(held([[17250, 12520]]))
    pushed = [stream.push(held(ids)) for ids in (99, [250], [[995, 612]], [], 995, 995)]
    assert pushed == ["", "🦜", " world there", "", " world", " world"]
    with pytest.raises(isotok.InputError, match="have 2 rows"):
        stream.push(held(ROWS))


def test_the_padded_rows_of_qwen3(held):
    tok, ids = load(QWEN), [13048, 151800, 1052]
    assert tok.decode(held(ids), skip_unknown_ids=True) == "Hi there"
    assert tok.decode_batch(held([ids]), skip_unknown_ids=True) == ["Hi there"]
    with pytest.raises(isotok.InputError, match=r"id 151800 .* padded rows, set skip_unknown_ids"):
        tok.decode(held([ids]))


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("unknown", [-100, 10**6, 10**5000], ids=["label", "padded", "huge"])
def test_unknown_ids_are_as_if_absent(name, unknown):
    tok = load(name)
    ids = tok.encode("Hello 🦜 there")
    mixed = [each for token_id in ids for each in (unknown, token_id)]
    assert tok.decode(iter(mixed), skip_unknown_ids=True) == tok.decode(ids)
    stream = tok.stream([unknown], skip_unknown_ids=True)
    assert "".join(map(stream.push, mixed)) + stream.flush() == tok.decode(ids)
    for call in (tok.decode, tok.stream, tok.stream().push):
        with pytest.raises(isotok.InputError, match="skip_unknown_ids=True"):
            call(mixed)


def test_an_id_in_a_gap_is_unknown_too():
    assert load("cl100k_base").decode([13347, 100256, 1070], skip_unknown_ids=True) == "Hi there"


def test_what_is_no_integer_is_never_skipped():
    with pytest.raises(isotok.InputTypeError, match="ids must be integers, not float"):
        load(GPT2).decode([-100, 1.0], skip_unknown_ids=True)


def test_the_command():
    arguments = ("decode", "-t", source(QWEN), "13048", "151800", "1052")
    assert isotok_cli(*arguments, "--skip-unknown-ids").out == "Hi there"
