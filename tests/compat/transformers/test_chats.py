"""`apply_chat_template` beside the stock tokenizer's."""

import inspect
from dataclasses import dataclass

import pytest
from jinja2.exceptions import SecurityError, UndefinedError
from support.auto_tokenizers import SMOL, assert_alike, assert_same, fresh_pair, pair
from support.shared_data import data_path
from transformers.utils.chat_template_utils import _compile_jinja_template

CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": " नमस्ते <|im_end|> 12 "},
    {"role": "assistant", "content": "<think>\nHm.\n</think>\n\nHello."},
    {"role": "user", "content": "The weather?"},
]
CALL = {"id": "abcdefghi", "type": "function", "function": {"name": "f", "arguments": {"a": 1.5}}}
TOOL_CHAT = [
    *CHAT,
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "name": "f", "tool_call_id": "abcdefghi", "content": "Rain"},
    {"role": "assistant", "content": "It rains."},
]
PARAMETERS = {"type": "object", "properties": {"a": {"type": "number", "description": "Days"}}}
TOOL = {"type": "function", "function": {"name": "f", "description": "F", "parameters": PARAMETERS}}
TAGGED = (
    "{% for m in messages %}<|im_start|>{% if m.role == 'assistant' %}{% generation %}"
    "{{ m.content }}{% endgeneration %}{% else %}{{ m.content }}{% endif %}{% endfor %}"
)


@dataclass
class Message:
    role: str
    content: str


def forecast(days: int):
    """Tells the weather.

    Args:
        days: How far ahead.
    """


def test_every_published_template_renders_alike():
    paths, rendered = sorted(data_path("templates").glob("*.jinja")), 0
    calls = [
        (CHAT, {"add_generation_prompt": True, "enable_thinking": False}),
        (CHAT[1:], {}),
        (TOOL_CHAT, {"tools": [TOOL]}),
    ]
    for path in paths:
        for messages, options in calls:
            options = options | {"chat_template": path.read_text(encoding="utf-8")}

            def render(tok, messages=messages, options=options):
                return tok.apply_chat_template(messages, tokenize=False, **options)

            rendered += assert_alike(pair(SMOL), render) is not None
    assert rendered > 2 * len(paths) > 0


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"return_dict": False},
        {"tokenize": False, "return_dict": True},
        {"add_generation_prompt": True, "padding": True, "return_tensors": "pt"},
        {"padding": "max_length", "max_length": 90, "return_tensors": "np"},
        {"truncation": True, "max_length": 9},
        {"max_length": 9},
        {"continue_final_message": True},
        {"tokenizer_kwargs": {"return_offsets_mapping": True}},
        {"sanitize_control_tokens": True},
        {"chat_template": TAGGED, "return_assistant_tokens_mask": True},
        {"chat_template": "{{ tools }} {{ documents }}", "tools": [forecast], "documents": []},
        {"chat_template": "{{ tools }} {{ documents }}", "documents": []},
        {"chat_template": "{{ tools }} {{ documents }} {{ add_generation_prompt }} {{ padding }}"},
        {"chat_template": "{{ eos_token }} {{ thing }}", "eos_token": "mine", "thing": object()},
    ],
    ids=lambda options: "-".join(options),
)
@pytest.mark.parametrize("conversation", [CHAT, [CHAT, CHAT[::-1]]], ids=["one", "batch"])
def test_options(conversation, options):
    assert_same(pair(SMOL), lambda tok: tok.apply_chat_template(conversation, **options))


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "content": None},
        {"role": "user", "content": [{"type": "image", "image": object()}]},
        {"role": "user", "content": [{"type": "text", "text": "a", "more": None}]},
        {"role": "assistant", "content": "a", "reasoning": "b"},
        Message("user", "a"),
    ],
)
def test_the_template_sees_messages_as_transformers_prepares_them(message):
    options = {"chat_template": "{{ messages }}", "tokenize": False}
    assert_same(pair(SMOL), lambda tok: tok.apply_chat_template([message], **options))


@pytest.mark.parametrize(
    ("expression", "error"),
    [
        ("messages.append(1)", SecurityError),
        ("messages[0].update(a=1)", SecurityError),
        ("messages[0].role.__class__.__mro__", SecurityError),
        ("'{0.__class__.__mro__}'.format('a')", SecurityError),
        ("namespace(a=1).__class__.__mro__", SecurityError),
        ("messages[0].missing.field", UndefinedError),
    ],
)
def test_the_sandbox_refuses_what_the_stock_one_does(expression, error):
    for tok in pair(SMOL):
        with pytest.raises(error):
            tok.apply_chat_template(CHAT, chat_template=f"{{{{ {expression} }}}}")


def test_the_stock_sandbox_is_left_alone():
    _, ours = pair(SMOL)
    ours.apply_chat_template(CHAT)
    assert "getattr" not in vars(_compile_jinja_template(ours.chat_template).environment)


def test_a_tokenizer_that_sanitizes_by_default_still_does():
    tokenizers = fresh_pair(SMOL, sanitize_control_tokens=True)
    inputs = assert_same(tokenizers, lambda tok: tok.apply_chat_template(CHAT))
    assert inputs.input_ids.count(tokenizers[0].eos_token_id) == len(CHAT)


def test_the_signatures_are_the_stock_ones():
    assert_same(pair(SMOL), lambda tok: inspect.signature(tok.apply_chat_template))
    assert_same(pair(SMOL), inspect.signature)
