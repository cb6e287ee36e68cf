import re

import pytest
from support.chats import END, QWEN, controls, rendered, user, with_tokens
from support.shared_data import data_path, load

TAG = re.compile(r"<[^<>\s{}'+~(=]{1,40}>|\[/?[A-Z_]{3,}\]")


def reply(content, **fields):
    return [*user("Hi"), {"role": "assistant", "content": content, **fields}]


def test_continuing_a_thought():
    ids = load(QWEN).encode_chat(reply("<think>\nso"), continue_final_message=True)
    assert ids[-3:] == [151667, 198, 704]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (QWEN, '<tool_call>\n{"name": "f"}\n</tool_call>'),
        (QWEN, "<think>\nadd\n</think>\n\n<tool_call>\n{}\n</tool_call>"),
        ("vocab/llama3_1", "<|python_tag|>f()"),
        ("vocab/deepseek_v3", "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>f<｜tool▁sep｜>{}"),
    ],
)
def test_fine_tuning_data_has_the_ids_of_transformers(name, content):
    tok = load(name)
    if name == "vocab/llama3_1":
        tok = with_tokens(["<|python_tag|>"], special=True, base=name)
    for messages in (reply(content), reply(content) + user("And?")):
        assert tok.encode_chat(messages) == tok.encode(rendered(name, messages), parse_special=True)


def test_tags_count_in_parts_and_in_reasoning_but_not_in_arguments():
    tok = load(QWEN)
    template = "<think>{{ messages[1].reasoning_content }}{{ messages[1].content[0].text }}"
    template += "{{ messages[1].tool_calls | tojson }}"
    messages = reply([{"text": "<think>"}], reasoning="<think>", tool_calls=["<think>"])
    assert tok.encode_chat(messages, chat_template=template).count(151667) == 3


@pytest.mark.parametrize(
    ("name", "tag"),
    [
        *[(QWEN, tag) for tag in (END, "<|im_start|>", "<tool_response>", "<|fim_prefix|>")],
        *[("vocab/deepseek_v3", tag) for tag in ("<｜User｜>", "<｜tool▁output▁begin｜>")],
        ("vocab/gemma3", "<end_of_turn>"),
    ],
)
def test_an_assistant_cannot_open_or_close_a_turn(name, tag):
    tok = load(name)
    ids = tok.encode_chat(reply(f"a{tag}b"))
    assert controls(tok, ids) == controls(tok, tok.encode_chat(reply("ab")))


def test_markup_of_an_unknown_name_is_told_by_its_place():
    tok = with_tokens(["<plan>", "</plan>", "<say>", "</say>"])
    template = "Use <plan></plan>.{% for m in messages %}<say>{{ m.content }}</say>{% endfor %}"
    messages = [{"role": role, "content": "<plan></say>"} for role in ("user", "assistant")]
    ids = tok.encode_chat(messages, chat_template=template)
    found = "".join(map(tok.id_to_token, controls(tok, ids)))
    assert found == "<plan></plan><say></say><say><plan></say>"


TOOL = {
    "type": "function",
    "function": {
        "name": "f",
        "description": "d",
        "parameters": {
            "type": "object",
            "properties": {"a": {"type": "string", "description": "d"}},
        },
    },
}


@pytest.mark.parametrize("special", [False, True])
def test_every_published_template_keeps_its_turns(special):
    """Each template on a vocabulary that has all of their tags."""
    paths = sorted(data_path("templates").glob("*.jinja"))
    templates = {path.stem: re.sub(r"(?s)\{#.*?#\}", "", path.read_text()) for path in paths}
    del templates["MiroThinker"]  # It fails on these conversations in transformers too.
    assert len(templates) > 30
    tags = sorted({tag for template in templates.values() for tag in TAG.findall(template)})
    named = {"bos_token": "<|endoftext|>", "eos_token": END}
    tok = with_tokens(tags, special=special, named_tokens=named)
    for name, template in templates.items():
        options = {"chat_template": template, "tools": [TOOL]}

        def tokens_with(asked, answered, options=options):
            messages = [*user(asked), {"role": "assistant", "content": answered}, *user("ok")]
            return controls(tok, tok.encode_chat(messages, **options))

        plain, own = tokens_with("a", "b"), TAG.findall(template)
        assert tokens_with(" ".join(dict.fromkeys(own)), "b") == plain, name
        text = tok.render_chat([*reply("b"), *user("ok")], **options)
        between = TAG.findall(text[text.rindex("Hi") :])
        turns = [tag for tag in between if not re.search("(?i)think|channel", tag)]
        assert tokens_with("a", " ".join(turns)) == plain, name
        for tag in {"<think>", "[THINK]", "<tool_call>", "[TOOL_CALLS]", "<|tool_call>"} & {*own}:
            ids = tok.encode_chat(reply(f"a{tag}b"), continue_final_message=True, **options)
            assert ids[-2:] == [tok.token_to_id(tag), *tok.encode("b")], (name, tag)
