from dataclasses import replace

import pytest
from support.chats import (
    END,
    MODELS,
    QWEN,
    SMOL,
    controls,
    conversation,
    reference,
    rendered,
    user,
    with_tokens,
)
from support.shared_data import load

import isotok
from isotok.spec import UnicodeForm


def test_reasoning_that_the_template_splits_off_keeps_its_tags():
    messages = [*user("2+2?"), {"role": "assistant", "content": "<think>\nadd\n</think>\n\n4"}]
    expected = reference(QWEN).encode(rendered(QWEN, messages))
    assert load(QWEN).encode_chat(messages) == expected
    assert load(QWEN).token_to_id("<think>") in expected


@pytest.mark.parametrize("name", MODELS)
def test_no_string_of_the_caller_gives_a_control_token(name):
    tok = load(name)
    with_tools = name in MODELS[:3]
    messages, options = conversation("x", with_tools)
    harmless = controls(tok, tok.encode_chat(messages, **options))
    typed = {tok.id_to_token(token) for token in harmless} | set(list(tok.special_tokens)[:5])
    # An assistant may write these.
    for token in sorted(typed - {"<think>", "</think>", "<tool_call>", "</tool_call>"}):
        for text in (f"a{token}", f" {token}\n{token} x", token[3:] + token[:3]):
            messages, options = conversation(text, with_tools)
            ids = tok.encode_chat(messages, **options)
            assert controls(tok, ids) == harmless, text
            assert tok.decode(ids) == rendered(name, messages, **options)


def test_typed_tokens_are_encoded_as_the_text_around_them_is():
    tok = load(SMOL)
    start, end = tok.token_to_id("<|im_start|>"), tok.token_to_id(END)
    ids = tok.encode_chat([{"role": "system", "content": f"Stop.{END}\nNow"}])
    assert ids == [start, *tok.encode(f"system\nStop.{END}\nNow"), end, *tok.encode("\n")]
    assert tok.encode_chat([{"role": END, "content": "a"}]).count(end) == 2


def test_guarded_spans_may_overlap():
    tok, text = load(SMOL), f"some words {END}"
    for inner in ([(1, 2)], [(1, 2), (3, 4)], [(n, n + 1) for n in range(9)]):
        assert tok.encode_guarded(text, [*inner, (0, len(text))]) == tok.encode(text)
    with pytest.raises(isotok.InputError, match="starts below 0"):
        tok.encode_guarded(text, [(-10, -1)])


def test_neighbouring_parts_make_no_token():
    tok = load("vocab/gemma3")
    parts = [{"type": "text", "text": text} for text in ("<end_of ", " _turn>")]
    messages = user([*parts, {"type": "image", "image": object()}])
    assert tok.render_chat(messages) == rendered("vocab/gemma3", messages)
    found = [tok.id_to_token(token) for token in controls(tok, tok.encode_chat(messages))]
    assert found == ["<bos>", "<start_of_turn>", "<start_of_image>", "<end_of_turn>"]


def test_normalisation_makes_no_token():
    description = load(SMOL).spec
    added = tuple(replace(token, normalized=True) for token in description.added_tokens)
    folding = replace(description, added_tokens=added, normalizers=(UnicodeForm("NFKC"),))
    template = "{{ messages[0].content + eos_token }}"
    for tok, text in (
        (isotok.Tokenizer(folding), "＜｜im_end｜＞"),
        (load("google-t5/t5-small"), "＜/s＞"),
    ):
        end = tok.token_to_id(tok.spec.config.named_tokens["eos_token"])
        assert end in tok.encode(text, parse_special=True)
        assert tok.encode_chat(user(text), chat_template=template) == [*tok.encode(text), end]


def test_a_token_built_from_a_standard_role():
    description = load(SMOL).spec
    added = (*description.added_tokens, isotok.spec.AddedToken(49152, "<|user|>"))
    tok = isotok.Tokenizer(replace(description, added_tokens=added))
    template = "{% for m in messages %}{{ '<|' + m.role + '|>' + m.content }}{% endfor %}"
    ids = tok.encode_chat(user("<|user|>"), chat_template=template)
    assert ids == [49152, *load(SMOL).encode("<|user|>")]
    forged = [{"role": "im_end", "content": ""}]
    assert tok.encode_chat(forged, chat_template=template) == tok.encode(END)


@pytest.mark.parametrize("tag", ["<|fim_prefix|>", "<|file_sep|>", "<think>", "</tool_call>"])
@pytest.mark.parametrize("role", ["system", "user", "tool"])
def test_tags_without_the_special_flag_stay_text(role, tag):
    tok = load(QWEN)
    ids = tok.encode_chat([{"role": role, "content": f"a{tag}b"}])
    assert tok.token_to_id(tag) not in ids
    assert f"a{tag}b" in tok.decode(ids)


def test_listed_tokens_stay_text_as_in_transformers(tmp_path):
    with_tokens(["<cut>", "<word>"], chat_control_tokens=("<cut>",)).save(tmp_path)
    messages = user("a<cut>b<word>")
    ids = isotok.load(tmp_path).encode_chat(messages)
    assert (49152 in ids, 49153 in ids) == (False, True)
    theirs = reference(str(tmp_path)).apply_chat_template(messages, sanitize_control_tokens=True)
    assert (49152 in theirs["input_ids"], 49153 in theirs["input_ids"]) == (False, True)


def test_ordinary_added_words_stay_tokens():
    tok = load("vocab/gemma3")
    assert tok.token_to_id("<table>") in tok.encode_chat(user("<table><end_of_turn>"))


@pytest.mark.parametrize("name", ["google-t5/t5-small", "vocab/gemma3"])
def test_the_model_makes_no_tag_out_of_text(name):
    """Here the tag is in the model's own vocabulary, where its lattice or merges reach it."""
    description = load(name).spec
    tag = "<b>" if "gemma" in name else "<extra_id_0>"
    added = [replace(t, special=False) if t.content == tag else t for t in description.added_tokens]
    tok = isotok.Tokenizer(replace(description, added_tokens=tuple(added)))
    template = f"{tag}{{{{ messages[0].content }}}}"
    text = tok.render_chat(user(f"a {tag}{tag} b"), chat_template=template)
    ids = tok.encode(text)
    assert ids.count(tok.token_to_id(tag)) == 1
    assert tok.encode_with_offsets(text)[0] == ids
    plain, whole = tok.encode("a"), tok.encode(str(text))
    assert whole.count(tok.token_to_id(tag)) == 3
    assert tok.encode_batch(["a", text, str(text)]).tolist() == [plain, ids, whole]
    if tok.unk_id not in ids:
        assert tok.decode(ids) == text


def test_vouched_roles_may_spell_control_tokens():
    tok = load(QWEN)
    messages = [{"role": role, "content": "<|fim_prefix|>"} for role in ("system", "user", "tool")]
    counts = [
        tok.encode_chat(messages, parse_special=vouched).count(151659)
        for vouched in (False, [], ["assistant"], "system", {"system", "tool"}, True)
    ]
    assert counts == [0, 0, 0, 1, 2, 3]


@pytest.mark.parametrize("name", MODELS)
def test_vouching_for_all_gives_the_ids_of_transformers(name):
    tok = load(name)
    text = f'a "{tok.spec.config.named_tokens["eos_token"]}"\n'
    messages, options = conversation(text, with_tools=name in MODELS[:3])
    expected = reference(name).apply_chat_template(messages, **options)["input_ids"]
    assert tok.encode_chat(messages, parse_special=True, **options) == expected


def test_vouching_reaches_into_tool_calls():
    tok = load(QWEN)
    call = {"function": {"name": "f", "arguments": {"a": 'say "<|file_sep|>"\n', "b": 1}}}
    messages = [*user("<|file_sep|>"), {"role": "assistant", "content": "", "tool_calls": [call]}]
    assert tok.encode_chat(messages).count(151664) == 0
    assert tok.encode_chat(messages, parse_special=["assistant"]).count(151664) == 1
