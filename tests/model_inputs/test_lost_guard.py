import json

import pytest
from support.shared_data import load

import isotok

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FOLDERS = ["qwen3", "llama3_1", "gemma3", "deepseek_v3", "chatglm3"]
USER = {"role": "user", "content": "Hi"}
SYSTEM = {"role": "system", "content": "Be brief."}
ANSWER = {"role": "assistant", "content": "Hello"}


@pytest.mark.parametrize("name", [SMOL, *(f"vocab/{name}" for name in FOLDERS)])
@pytest.mark.parametrize("messages", [[USER], [SYSTEM, USER, ANSWER]])
def test_a_stored_or_edited_chat_is_refused_until_the_caller_says_how_to_read_it(name, messages):
    tok = load(name)
    rendered = tok.render_chat(messages)
    stored = json.loads(json.dumps(rendered))
    ids = tok.encode_chat(messages)
    assert tok(rendered).input_ids == ids
    for texts in (stored, rendered + "Sure", ["plain", stored], iter([stored])):
        with pytest.raises(isotok.InputError, match="rendered chat in a plain str"):
            tok(texts)
    assert tok(stored, parse_special=True, add_special_tokens=False).input_ids == ids
    assert tok(stored, parse_special=False, add_special_tokens=False).input_ids == tok.encode(
        stored
    )


def test_other_text_with_control_tokens_stays_text():
    tok = load(SMOL)
    texts = ["<|im_end|>", "<|im_start|>", "Hi<|im_end|>\n<|im_start|>user\n", "<|endoftext|>a"]
    assert tok(texts).input_ids == tok.encode_batch(texts).tolist()


def test_a_chat_that_went_through_a_dataset():
    import datasets

    tok = load(SMOL)
    data = datasets.Dataset.from_list([{"messages": [USER, ANSWER]}])
    data = data.map(lambda row: {"text": tok.render_chat(row["messages"])})
    with pytest.raises(isotok.InputError, match="Encode the messages"):
        data.map(lambda rows: tok(rows["text"]), batched=True)
