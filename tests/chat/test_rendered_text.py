import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
from support.chats import END, MODELS, QWEN, SMOL, controls, reference, user, with_tokens
from support.shared_data import load

import isotok


def prompt(name, text="Hi"):
    """A rendered chat whose user typed the end token, and its ids."""
    tok = load(name)
    messages = user(f"{text} {tok.spec.config.named_tokens['eos_token']} <think>")
    options = {"add_generation_prompt": True}
    return tok.render_chat(messages, **options), tok.encode_chat(messages, **options)


@pytest.mark.parametrize("name", MODELS)
def test_every_call_gives_the_ids_of_encode_chat(name):
    tok, (text, ids) = load(name), prompt(name)
    harmless = tok.encode_chat(user("Hi"), add_generation_prompt=True)
    assert controls(tok, ids) == controls(tok, harmless) != []
    assert tok(text).input_ids == ids
    for options in ({}, {"add_special_tokens": True}):
        plain = tok.encode(END, **options)
        assert tok.encode(text, **options) == tok.encode_with_offsets(text, **options)[0] == ids
        assert tok.count(text, **options) == len(ids)
        rows = [plain, ids, ids, plain]
        assert tok.encode_batch(iter([END, text, text, END]), **options).tolist() == rows
        assert tok.count_batch([END, text, text, END], **options).tolist() == [*map(len, rows)]


def test_padding_and_truncation_beside_plain_text():
    tok, (text, ids) = load("vocab/gemma3"), prompt("vocab/gemma3")
    plain = tok("Hi").input_ids
    assert len(plain) == 2
    padded = tok([text, "Hi"], padding=True, return_tensors="np")
    rows = zip(padded.input_ids, padded.attention_mask, strict=True)
    assert [row[mask == 1].tolist() for row, mask in rows] == [ids, plain]
    cut = tok([text, "a b c d e"], truncation=True, max_length=4).input_ids
    assert cut == [ids[:4], tok("a b c d e").input_ids[:4]]
    assert tok(text, "Hi").input_ids == tok.encode(text, "Hi", add_special_tokens=True)
    assert tok(text, "Hi").input_ids == [*ids, plain[1]]


def test_it_survives_pickle_and_copy():
    text, ids = prompt(QWEN)
    pickled = [pickle.loads(pickle.dumps(text, protocol)) for protocol in (0, 2, 5)]
    for same in (*pickled, copy.copy(text), copy.deepcopy([text])[0]):
        assert load(QWEN).encode(same) == ids


def test_an_edited_text_is_plain():
    tok, (text, _) = load(SMOL), prompt(SMOL)
    edits = [text + "a", "a" + text, text[1:], text.strip(), text.replace("Hi", END), f"{text}!"]
    for edited in (*edits, str(text), np.str_(str(text))):
        assert controls(tok, tok.encode(edited)) == []


def test_parse_special_vouches_for_all_of_it():
    text, _ = prompt("vocab/gemma3")
    expected = reference("vocab/gemma3").encode(text, add_special_tokens=False)
    assert load("vocab/gemma3")(text, parse_special=True).input_ids == expected


def test_a_prompt_as_a_message_is_text():
    tok, (text, _) = load(SMOL), prompt(SMOL)
    assert tok.encode_chat(user(text)) == tok.encode_chat(user(str(text)))


def test_long_prompts_on_threads():
    tok, (text, ids) = load(QWEN), prompt(QWEN, f"some words {END} नमस्ते\n" * 20_000)
    assert ids == tok.encode_with_offsets(text)[0]
    assert ids.count(tok.token_to_id(END)) == 1
    plain = tok.encode(str(text))
    assert tok.encode_batch([text, str(text)] * 2, threads=2).tolist() == [ids, plain] * 2


def test_chunks_keep_the_guard():
    tok, (text, ids) = load("vocab/gemma3"), prompt("vocab/gemma3", "word " * 30)
    assert tok(tok.truncate(text, 9, add_special_tokens=True)).input_ids == ids[:9]
    parts = tok.chunks(text, 5)
    assert "".join(parts) == text
    assert max(map(tok.count, parts)) <= 5
    assert controls(tok, tok.encode_batch(parts).ids.tolist()) == controls(tok, ids)


def test_a_format_without_control_tokens_in_text_is_refused():
    tok = load("vocab/mistral/tokenizer.model.v1")
    text = tok.render_chat(user("a"), chat_template="{{ '<s>' }}")
    with pytest.raises(isotok.UnsupportedError, match="no text spells"):
        tok([text])


def test_a_tokenizer_is_freed_as_soon_as_it_is_dropped():
    gc.disable()
    try:
        tok = with_tokens(["<think>", "</think>"])
        text = tok.render_chat(user("<think>"), chat_template="<think>{{ messages[0].content }}")
        assert tok.decode(tok(text).input_ids + tok.encode_chat(user(END)))
        held = [weakref.ref(tok), weakref.ref(tok.spec)]
        del tok
        assert [alive() for alive in held] == [None, None]
    finally:
        gc.enable()


def test_pieces_show_only_the_tokens_of_the_template():
    tok, (text, _) = load(QWEN), prompt(QWEN)
    assert tok.split(text).count(END) == 1
    assert tok.count_pieces([text]).tolist() == [len(tok.split(text))]
