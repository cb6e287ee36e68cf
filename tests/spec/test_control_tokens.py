from dataclasses import replace

import pytest
from support.chats import QWEN, reference, user, with_tokens
from support.shared_data import load

import isotok
from isotok.spec.control_tokens import control_tokens

UNFLAGGED = [
    (QWEN, "<|fim_prefix|>"),
    (QWEN, "<|file_sep|>"),
    ("vocab/deepseek_v3", "<｜Assistant｜>"),
    ("vocab/deepseek_v3", "<｜fim▁hole｜>"),
    ("openai/whisper-tiny", "<|0.02|>"),
]


@pytest.mark.parametrize(("name", "tag"), UNFLAGGED)
def test_no_call_makes_one_out_of_text(name, tag):
    tok, text = load(name), f"a{tag}b"
    ids = tok.encode(text)
    assert tok.token_to_id(tag) not in ids
    assert tok.decode(ids) == text
    assert tok.encode_batch([text]).tolist() == [ids] == [tok.encode_with_offsets(text)[0]]
    assert tok(text, add_special_tokens=False).input_ids == ids
    assert tok.encode_guarded(text, [(0, len(text))]) == ids
    assert tok.count(text) == tok.count_batch([text])[0] == len(ids)
    assert tag not in tok.split(text)
    assert tok.truncate(text, 3) != text


@pytest.mark.parametrize(("name", "tag"), UNFLAGGED)
def test_all_else_about_them_is_as_in_the_reference(name, tag):
    tok, text = load(name), f"a{tag}b"
    ids = reference(name).encode(text, add_special_tokens=False)
    assert tok.token_to_id(tag) in ids
    assert tok.encode(text, parse_special=True) == ids
    assert tok.decode(ids, skip_special_tokens=True) == text
    assert tag not in tok.special_tokens


def test_a_pack_holds_none(tmp_path):
    (tmp_path / "a.txt").write_text("a<|fim_prefix|>b")
    isotok.pack.write(load(QWEN), tmp_path / "a.txt", tmp_path / "pack")
    ids = isotok.pack.open(tmp_path / "pack")[0].tolist()
    assert 151659 not in ids
    assert load(QWEN).decode(ids).startswith("a<|fim_prefix|>b")


@pytest.mark.parametrize(("name", "word"), [(QWEN, "<think>"), ("vocab/gemma3", "<table>")])
def test_ordinary_added_words_are_recognised(name, word):
    assert load(name).encode(word) == [load(name).token_to_id(word)]


def test_what_makes_a_control_token():
    ordinary = ["<b>", "</b>", "<|>", "<||>", "<br>", "Köln", "[i]", "\n\n", "<think>", "</think>"]
    steering = ['<|"|>', "<|turn>", "<turn|>", "<start_of_turn>", "[INST]", "[/INST]", "listed"]
    template = "<start_of_turn>[INST] Köln <think>\n\n{{ messages[i] }}[/INST]"
    tok = with_tokens(
        ordinary + steering, chat_templates={"a": template}, chat_control_tokens=("listed", "none")
    )
    assert control_tokens(tok.spec) == {*tok.special_tokens, *steering}
    for text in ordinary + steering:
        assert (tok.encode(text) == [tok.token_to_id(text)]) == (text in ordinary), text


def test_user_defined_pieces_of_a_sentencepiece_model():
    description = load("vocab/mistral/mistral_instruct_tokenizer_240323.model.v3").spec
    piece = description.model.user_defined[0]
    listed = replace(description.config, chat_control_tokens=(piece,))
    tok = isotok.Tokenizer(replace(description, config=listed))
    assert tok.token_to_id(piece) in tok.encode(piece, parse_special=True)
    assert tok.token_to_id(piece) not in tok.encode(piece)


def test_tokens_that_only_the_config_declares():
    tok = load("vocab/chatglm3")
    assert control_tokens(tok.spec) - {*tok.special_tokens} == {
        "[gMASK]",
        "<|user|>",
        "<|assistant|>",
    }
    assert tok.encode_chat(user("<|user|>[gMASK]"))[:3] == [64790, 64792, 64795]
    assert max(tok.encode_chat(user("<|user|>[gMASK]"))[3:]) < 64790
