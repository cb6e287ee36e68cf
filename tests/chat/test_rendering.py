import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest
from support.chats import MODELS, QWEN, SMOL, conversation, reference, rendered, user
from support.shared_data import data_path, load, source

import isotok
from isotok.spec import Config


@pytest.mark.parametrize("name", MODELS)
def test_text_and_ids_equal_transformers(name):
    tok, rng = load(name), random.Random(2)
    words = [
        "Hi",
        " ",
        "\n",
        "\n\n",
        "e\u0301",
        "नमस्ते",
        "🙂",
        '"',
        "\\",
        "{{ 7 }}",
        "<",
        "|>",
        "12",
    ]
    for _ in range(60):
        text = "".join(rng.choices(words, k=rng.randrange(8)))
        messages, options = conversation(text, with_tools=name in MODELS[:3] and rng.random() < 0.5)
        messages = messages[rng.randrange(2) :]
        options |= rng.choice(
            [{}, {"add_generation_prompt": True}, {"continue_final_message": True}]
        )
        options |= rng.choice([{}, {"enable_thinking": False}])
        expected = rendered(name, messages, **options)
        assert tok.render_chat(messages, **options) == expected
        ids = reference(name).encode(expected, add_special_tokens=False)
        assert tok.encode_chat(messages, **options) == ids


def test_named_templates_and_message_objects():
    @dataclass
    class Message:
        role: str
        content: str

    named = {name: name + "{{ messages[0].content }}" for name in ("default", "tool_use", "rag")}
    tok = isotok.Tokenizer(replace(load(SMOL).spec, config=Config(chat_templates=named)))
    assert tok.render_chat([Message("user", "!")]) == "default!"
    assert tok.render_chat(user("!"), tools=[]) == "tool_use!"
    assert tok.render_chat(user("!"), chat_template="rag") == "rag!"


def test_threads_and_long_conversations():
    messages = [{"role": role, "content": "word " * 600} for role in ("user", "assistant")] * 1000
    with ThreadPoolExecutor(2) as pool:
        texts = set(pool.map(load(QWEN).render_chat, [messages] * 2))
    assert texts == {rendered(QWEN, messages)}


@pytest.mark.parametrize(
    ("name", "messages", "options", "message"),
    [
        ("openai-community/gpt2", user("a"), {}, "no default chat template"),
        (SMOL, [], {}, "conversation is empty"),
        (SMOL, "hello", {}, "messages must be a list"),
        (SMOL, ["hello"], {}, "message 0 must be a dict"),
        (SMOL, [{"role": "user"}], {}, "has no attribute 'content'"),
        (SMOL, user("a"), {"tools": [print]}, "tool 0 must be a JSON schema"),
        (SMOL, user("a"), {"chat_template": "rag"}, "neither Jinja source nor the name"),
        (SMOL, user("a"), {"chat_template": "\n{% if %}"}, "line 2 of the chat template"),
        (SMOL, user("a"), {"chat_template": "{% set x = 1e999 %}"}, "fails on this conversation"),
        (SMOL, user("a"), {"chat_template": "{{ messages.append(1) }}"}, "unsafe"),
        (SMOL, user("a"), {"chat_template": "{{ dict.clear(messages[0]) }}"}, "no attribute"),
        (SMOL, user("a"), {"chat_template": "{{ namespace().__dict__.a }}"}, "unsafe"),
        (SMOL, user("a"), {"chat_template": "{{ messages[0]['pop']('role') }}"}, "unsafe"),
        (SMOL, user("a"), {"chat_template": "{{ messages[0].__class__.a }}"}, "unsafe"),
        (SMOL, user("a"), {"chat_template": "{{ budget.spend(1) }}"}, "'budget' is undefined"),
        (SMOL, user("a"), {"chat_template": "{{ eos_token._provenance[0] }}"}, "unsafe"),
        (
            SMOL,
            user("a"),
            {"chat_template": "{{ ''|safe + namespace(__html__=1) }}"},
            "a whole namespace",
        ),
        ("vocab/gemma3", user("a") * 2, {}, "rejects this conversation: Conversation roles"),
        (
            "vocab/mistral/tokenizer.model.v1",
            user("a"),
            {"chat_template": "{{ '<s>' }}"},
            "no text spells",
        ),
    ],
)
def test_errors(name, messages, options, message):
    with pytest.raises(isotok.IsotokError, match=message):
        load(name).encode_chat(messages, **options)


def test_named_template_files_are_read_as_transformers_saves_them(tmp_path):
    from transformers import PreTrainedTokenizerFast

    saved = PreTrainedTokenizerFast.from_pretrained(source(SMOL))
    saved.chat_template = {
        name: name + "{{ messages[0].content }}" for name in ("default", "tool_use")
    }
    saved.save_pretrained(tmp_path / "theirs")
    assert (tmp_path / "theirs/additional_chat_templates/tool_use.jinja").exists()
    isotok.load(tmp_path / "theirs").save(tmp_path / "ours")
    for folder in (tmp_path / "theirs", tmp_path / "ours"):
        for tools in (None, [{"name": "f"}]):
            expected = PreTrainedTokenizerFast.from_pretrained(folder).apply_chat_template(
                user("hi"), tools=tools, tokenize=False
            )
            assert expected == ("tool_usehi" if tools else "defaulthi")
            assert isotok.load(folder).render_chat(user("hi"), tools=tools) == expected
    (tmp_path / "theirs/chat_template.jinja").unlink()
    with pytest.raises(isotok.SourceError, match=r"tool_use\.jinja belongs to another tokenizer"):
        load(SMOL).save(tmp_path / "theirs")


@pytest.mark.parametrize("name", [QWEN, "vocab/deepseek_v3"])
def test_published_templates_equal_transformers(name):
    from jinja2 import TemplateError

    thought = {"role": "assistant", "content": '<think>\nso "a"\n</think>\n\n<tool_call>'}
    cases = [
        ([*user("Hi"), thought, *user("And?")], {"add_generation_prompt": True}),
        ([*user("Hi"), thought], {}),
        ([*user("Hi"), thought | {"content": "<think>\nso"}], {"continue_final_message": True}),
    ]
    compared = 0
    for path in sorted(data_path("templates").glob("*.jinja")):
        for messages, options in cases:
            options = options | {"chat_template": path.read_text(), "bos_token": ""}
            try:
                expected = reference(name).apply_chat_template(messages, **options)["input_ids"]
            except (TemplateError, TypeError):
                with pytest.raises(isotok.InputError):
                    load(name).encode_chat(messages, **options)
                continue
            assert load(name).encode_chat(messages, **options) == expected, path.name
            compared += 1
    assert compared > 90
