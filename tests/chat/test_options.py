import inspect
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pytest
from support.chats import QWEN, SMOL, reference, user
from support.shared_data import load

import isotok


@pytest.mark.parametrize(
    "options",
    [
        {"truncation": True, "max_length": 8},
        {"max_length": 8},
        {"padding": "max_length"},
        {"return_tensors": "pt"},
        {"return_dict": True},
        {"return_assistant_tokens_mask": True},
        {"tokenizer_kwargs": {"padding_side": "left"}},
        {"sanitize_control_tokens": False},
        {"add_special_tokens": True},
    ],
)
def test_options_that_would_do_nothing_are_refused_by_name(options):
    for call in (load(SMOL).encode_chat, load(SMOL).render_chat):
        refusal = f"{call.__name__} does not take {next(iter(options))}"
        with pytest.raises(isotok.InputError, match=refusal):
            call(user("a"), **options)


def test_no_option_of_transformers_becomes_a_variable():
    names = set(inspect.signature(reference(SMOL).apply_chat_template).parameters)
    names -= {*inspect.signature(load(SMOL).encode_chat).parameters, "documents", "kwargs"}
    assert "truncation" in names
    for name in names:
        with pytest.raises(isotok.InputError, match=f"does not take {name}="):
            load(SMOL).encode_chat(user("a"), **{name: "x"})


def test_options_that_ask_for_what_happens_anyway():
    tok = load(SMOL)
    idle = {"padding": False, "truncation": False, "max_length": None, "return_dict": False}
    assert tok.encode_chat(user("a"), tokenize=True, **idle) == tok.encode_chat(user("a"))
    assert tok.render_chat(user("a"), tokenize=False, **idle) == tok.render_chat(user("a"))
    with pytest.raises(isotok.InputError, match="tokenize=False; encode_chat gives the ids"):
        tok.encode_chat(user("a"), tokenize=False)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("add_generation_promt", "add_generation_prompt"),
        ("addGenerationPrompt", "add_generation_prompt"),
        ("continue_final_mesage", "continue_final_message"),
        ("max_len", "max_length"),
        ("truncate", "truncation"),
        ("tool", "tools"),
        ("enable_thinkng", "enable_thinking"),
    ],
)
def test_a_near_miss_is_refused(typed, meant):
    with pytest.raises(isotok.InputError, match=f"{typed} is no option.*did you mean {meant}"):
        load(QWEN).encode_chat(user("a"), **{typed: True})


def test_variables_of_this_and_of_other_templates_pass():
    tok = load(QWEN)
    others = {"reasoning_effort": "low", "thinking": True, "date_string": "", "tool_choice": "auto"}
    assert tok.encode_chat(user("a"), **others) == tok.encode_chat(user("a"))
    assert tok.render_chat(user("a"), chat_template="{{ max_len }}", max_len=3) == "3"


@pytest.mark.parametrize("field", ["reasoning_content", "thinking", "reasoning", "content"])
def test_continuing_a_named_field(field):
    messages = [*user("2+2?"), {"role": "assistant", "content": "4", "reasoning": "Let me"}]
    options = {"continue_final_message": field}
    expected = reference(QWEN).apply_chat_template(messages, **options)["input_ids"]
    assert load(QWEN).encode_chat(messages, **options) == expected
    assert load(QWEN).decode(expected).endswith("4" if field == "content" else "<think>\nLet me")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"continue_final_message": "thinking"}, "text as its 'thinking'"),
        ({"continue_final_message": "name"}, "leaves out the end of the last message's name"),
        ({"continue_final_message": True, "add_generation_prompt": True}, "only one of them"),
        ({"parse_special": "false"}, "names the role 'false'"),
        ({"parse_special": [1]}, "a list of roles"),
    ],
)
def test_wrong_values(options, message):
    with pytest.raises(isotok.IsotokError, match=message):
        load(SMOL).encode_chat([{"role": "user", "content": "a", "name": "b"}], **options)


@dataclass(frozen=True)
class Frozen:
    field: int = 1


class Model:
    def model_dump(self):
        return [1]


LOOP = []
LOOP.append(LOOP)
ODD_VALUES = [
    *(None, True, -1, 10**5000, float("nan"), 1j, "", "\ud800{", "{\0", b"a", object(), print),
    *([], [None], [[]], [10**5000], {1: 2}, {Frozen(): 1}, {(1, 2): 3}, {"a"}, LOOP, range(3)),
    *(Frozen, Frozen(), Model, Model(), np.array(1), np.arange(3), np.array(["a", "b"])),
]


@pytest.mark.parametrize("call", ["encode_chat", "render_chat"])
def test_any_bad_argument_gives_an_error_of_isotok(call):
    chat = getattr(load(QWEN), call)
    keywords = [*inspect.signature(chat).parameters, "documents", "padding", "tokenize"][1:]
    for value in ODD_VALUES:
        cases = [(value, {}), ([value], {}), (user("a"), {"tools": [value]})]
        cases += [(user("a"), {keyword: value}) for keyword in keywords]
        cases += [(user("a"), {"tools": [{"a": value}]})]
        for field in ("role", "content", "reasoning", "tool_calls"):
            message = {"role": "assistant", "content": "a", "thinking": "b", field: value}
            for options in ({}, {"continue_final_message": "thinking"}, {"parse_special": "tool"}):
                cases.append(([*user("a"), message], options))
        for messages, options in cases:
            with suppress(isotok.IsotokError):
                assert isinstance(chat(messages, **options), list | str)
    with pytest.raises(isotok.InputTypeError, match="tool 0 must be a JSON schema"):
        chat(user("a"), tools=[Model])
