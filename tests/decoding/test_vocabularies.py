"""Decoding and streaming with real vocabularies, against their references."""

import random

import numpy as np
import pytest
from mistral_common.tokens.tokenizers.tekken import SpecialTokenPolicy, Tekkenizer
from support.shared_data import load, source
from support.streaming import pushes, streamed

import isotok
from isotok.verify.references import open_reference
from isotok.verify.samples import generated, scrambled_ids

GPT2 = "openai-community/gpt2"
BERT = "google-bert/bert-base-uncased"
T5 = "google-t5/t5-small"
LLAMA2 = "vocab/llama2"
MISTRAL = "vocab/mistral/mistral_instruct_tokenizer_240323.model.v3"
TEKKEN = "vocab/mistral/tekken_240718.json"
WITH_BYTES = [GPT2, "cl100k_base", TEKKEN, LLAMA2, MISTRAL]
FAMILIES = [
    *WITH_BYTES,
    *("vocab/gemma3", "vocab/tiktoken/whisper-multilingual.tiktoken"),
    *(BERT, T5, f"{T5}/spiece.model"),
]
TEXT = "Ok 🦜🦜 \ufffd ꙮ\ufffd\ufffd x\n\nहिन्दी 龘龘  end"


def byte_ids(tokenizer):
    """The id of each token that is a single byte from 0x80 up."""
    entries = ((tokenizer.token_bytes(n), n) for n in range(1300))
    return {data[0]: n for data, n in entries if len(data) == 1 and data[0] >= 0x80}


@pytest.mark.parametrize("name", FAMILIES)
def test_decoding_equals_the_reference(name):
    tokenizer = load(name)
    reference = open_reference(tokenizer.spec)
    ids = sorted(tokenizer.spec.tokens_by_id())
    encoded = reference.encode_batch(generated(1, 400, tokenizer.spec))
    rows = [ids, [], *encoded, *scrambled_ids(1, encoded, ids)]
    for row in rows + list(scrambled_ids(2, encoded, ids[:1300])):
        expected = reference.decode(row)
        assert tokenizer.decode(row) == expected, row
        assert len(row) > 5000 or streamed(tokenizer, [], row) == expected, row


@pytest.mark.parametrize("name", FAMILIES)
def test_a_stream_continues_a_prompt_cut_anywhere(name):
    tokenizer = load(name)
    ids = tokenizer.encode(TEXT)
    whole = tokenizer.decode(ids)
    for cut in range(len(ids) + 1):
        finished_characters = tokenizer.decode_bytes(ids[:cut]).decode(errors="ignore")
        assert finished_characters + streamed(tokenizer, ids[:cut], ids[cut:]) == whole, cut


@pytest.mark.parametrize("name", FAMILIES)
def test_whole_words_leave_a_stream_at_once(name):
    tokenizer = load(name)
    prompt, *ids = tokenizer.encode("the cat is here")
    assert pushes(tokenizer, [prompt], ids) == [" cat", " is", " here", ""]


@pytest.mark.parametrize("name", WITH_BYTES)
def test_broken_characters_in_a_stream(name):
    tokenizer = load(name)
    byte, (word,) = byte_ids(tokenizer), tokenizer.encode("the")
    after = tokenizer.token_bytes(word).decode()
    euro, replacement = ([byte[b] for b in char.encode()] for char in "€\ufffd")
    assert pushes(tokenizer, [], euro)[:2] == ["", ""]
    assert streamed(tokenizer, replacement[:2], replacement[2:]) == "\ufffd"
    assert streamed(tokenizer, euro + euro[:1], euro[1:]) == "€"
    # What is broken in the prompt is the prompt's; what is broken after it is new.
    assert streamed(tokenizer, euro[:2], []) == ""
    assert streamed(tokenizer, euro[:2], [word]) == after
    assert streamed(tokenizer, euro, [byte[0xFF], word]) == "\ufffd" + after
    assert streamed(tokenizer, [word], euro[:1]) == "\ufffd"


@pytest.mark.parametrize("name", WITH_BYTES)
def test_decode_bytes_keeps_invalid_bytes(name):
    tokenizer = load(name)
    byte = byte_ids(tokenizer)
    ids = [*tokenizer.encode("a b"), byte[0xE2], byte[0x82], byte[0xFF]]
    assert tokenizer.decode_bytes(ids) == b"a b\xe2\x82\xff"


@pytest.mark.parametrize(
    ("name", "token", "data"),
    [
        (GPT2, "Ġthe", b" the"),
        (LLAMA2, "▁the", b" the"),
        (LLAMA2, "<0xE2>", b"\xe2"),
        (MISTRAL, "<s>", b""),
        (T5, "▁the", b" the"),
        (BERT, "the", b" the"),
        (BERT, "##ing", b"ing"),
        (BERT, ".", b"."),
    ],
)
def test_token_bytes(name, token, data):
    assert load(name).token_bytes(load(name).token_to_id(token)) == data


def test_skipped_control_tokens_divide_characters_as_in_mistral_common():
    tokenizer, reference = load(TEKKEN), Tekkenizer.from_file(source(TEKKEN))
    rng = random.Random(0)
    pool = [1, 2, 999, *(1000 + byte for byte in "a€é".encode())]
    for _ in range(1000):
        ids = rng.choices(pool, k=rng.randint(0, 6))
        expected = reference.decode(ids, SpecialTokenPolicy.IGNORE)
        assert tokenizer.decode(ids, skip_special_tokens=True) == expected, ids
        assert streamed(tokenizer, [], ids, skip_special_tokens=True) == expected, ids


def test_a_special_token_of_a_rank_file_is_plain_text():
    tokenizer = isotok.load(source("p50k_base"), special_tokens={"<éĠ>": 60_000})
    assert tokenizer.decode([64, 60_000]) == streamed(tokenizer, [], [64, 60_000]) == "a<éĠ>"
    assert tokenizer.decode([64, 60_000], skip_special_tokens=True) == "a"


@pytest.mark.parametrize("name", [GPT2, BERT, T5, LLAMA2])
def test_arrays_decode_like_lists(name):
    tokenizer = load(name)
    ids = tokenizer.encode(TEXT)[:-9]
    for dtype in np.uint32, np.int64:
        array = np.array(ids, dtype)
        assert tokenizer.decode(array, skip_special_tokens=True) == tokenizer.decode(
            ids, skip_special_tokens=True
        )
        assert streamed(tokenizer, array[:2], array[2:]) == streamed(tokenizer, ids[:2], ids[2:])


@pytest.mark.parametrize("name", [GPT2, BERT])
@pytest.mark.parametrize("bad", [-1, 10**6, 2**70])
def test_a_bad_id_is_named_and_leaves_the_stream_intact(name, bad):
    tokenizer = load(name)
    with pytest.raises(isotok.InputError, match=f"{bad}|{bad:,}"):
        tokenizer.decode([5, bad])
    first, *rest = ids = tokenizer.encode("🦜 parrot")
    stream = tokenizer.stream()
    text = stream.push(first)
    with pytest.raises(isotok.InputError):
        stream.push(bad)
    with pytest.raises(isotok.InputTypeError):
        stream.push("7")
    assert text + "".join(map(stream.push, rest)) + stream.flush() == tokenizer.decode(ids)


def test_a_flushed_stream_is_closed():
    stream = load(GPT2).stream()
    assert (stream.push(64), stream.flush(), stream.flush()) == ("a", "", "")
    with pytest.raises(isotok.InputError, match="flushed"):
        stream.push(64)
