"""The spans that an assistant writes. `⟦` and `⟧` show them in the expected texts."""

import json
import random
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support.chats import END, MODELS, QWEN, SMOL, reference, user, with_tokens
from support.shared_data import data_path, load

import isotok
from isotok.chat import ChatRenderer, Options
from isotok.chat.labels import label_mask
from isotok.chat.template import ChatTemplate
from isotok.corpus.chats import with_parsed_arguments
from isotok.guarded_text import GuardedText

TAG = re.compile(r"<[^<>\s{}'+~(=\\]{1,40}>|\[/?[A-Z_]{3,}\]")
PARAMETERS = {"type": "object", "properties": {"a": {"type": "string", "description": "d"}}}
TOOLS = [
    {"type": "function", "function": {"name": "f", "description": "d", "parameters": PARAMETERS}}
]
DEEPSEEK_END = "<｜end▁of▁sentence｜>"
CHATML = ("<|im_start|>assistant\n", END)
LLAMA = ("assistant<|end_header_id|>\n\n", "<|eot_id|>")
MISTRAL = ("[/INST]|[/TOOL_RESULTS]", "</s>")
DEEPSEEK = ("<｜Assistant｜>|<｜tool▁outputs▁end｜>", DEEPSEEK_END)
COHERE = ("<|CHATBOT_TOKEN|>", "<|END_OF_TURN_TOKEN|>")
GLM = ("<|assistant|>", "<|user|>|<|observation|>")
GEMMA = ("<start_of_turn>model\n", "<end_of_turn>")
HARMONY = ("<|start|>assistant", "<|return|>|<|call|>|<|end|>")
# As read in each template: what stands before an assistant's words, and what ends them.
FORMATS = {
    "Apertus": ("<|assistant_start|>|]", "<|assistant_end|>|<|tools_suffix|>"),
    "Apriel": ("<|begin_assistant|>\n", "<|end|>"),
    "ByteDance": ("<seed:bos>assistant\n", "<seed:eos>"),
    "Cohere": COHERE,
    "GLM": GLM,
    "GigaChat": ("assistant<|role_sep|>\n", "<|message_sep|>"),
    "Kimi": ("assistant<|im_middle|>", END),
    "Reka": ("<sep>assistant:", "<sep>"),
    "DeepSeek-V3.2": ("<｜Assistant｜>|</function_results>\n\n", DEEPSEEK_END),
    "deepseek": DEEPSEEK,
    "gemma-4": ("<|turn>model\n", "<turn|>"),
    "gemma": GEMMA,
    "granite": ("assistant<|end_of_role|>", "<|end_of_text|>"),
    "functionary": (LLAMA[0], "<|eot_id|>|<|eom_id|>"),
    "meta-llama|llama3_1": LLAMA,
    "[Mm]istral": MISTRAL,
    "gpt-oss": HARMONY,
    "SmolLM|LFM2|Hermes|[Qq]wen|Step|internlm": CHATML,
    "chatglm3": GLM,
}
# What a generation prompt may write after the header.
PREFILL = (
    r"(\s|>>>|</?think>|<\|(START|END)_THINKING\|>|<\|channel>thought|<channel\|>|<｜Assistant｜>)*"
)
# MiroThinker's renders nothing in transformers either.
TEMPLATES = sorted({path.stem for path in data_path("templates").glob("*.jinja")} - {"MiroThinker"})
VOCABULARIES = [*MODELS, "vocab/internlm2", "vocab/chatglm3"]


def assistant(content, **fields):
    return [{"role": "assistant", "content": content, **fields}]


def calls(*arguments):
    return [
        {"id": f"call0000{n}", "type": "function", "function": {"name": "f", "arguments": given}}
        for n, given in enumerate(arguments)
    ]


def result(content, number=0):
    return [{"role": "tool", "name": "f", "tool_call_id": f"call0000{number}", "content": content}]


@cache
def published(name):
    """A renderer whose vocabulary has this template's tags, and the template."""
    if name in VOCABULARIES:
        return ChatRenderer(load(name).spec), None
    template = (data_path("templates") / f"{name}.jinja").read_text()
    named = {"bos_token": "<s>", "eos_token": DEEPSEEK_END if DEEPSEEK_END in template else "</s>"}
    tags = sorted({*TAG.findall(template), *named.values()})
    added = [isotok.spec.AddedToken(49152 + n, tag, True) for n, tag in enumerate(tags)]
    description = replace(load(SMOL).spec, added_tokens=tuple(added))
    config = replace(description.config, named_tokens=named)
    return ChatRenderer(replace(description, config=config)), template


def options(template=None, tools=None, prompt=False, continued=False, vouched=False, **variables):
    return Options(False, prompt, continued, tools, template, vouched, variables)


def shown(name, messages, template=None, **settings):
    renderer, own = published(name)
    text, spans = renderer.render_labelled(messages, options(template or own, **settings))
    for start, end in reversed(spans):
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    return str(text)


def random_conversation(rng, noise, with_tools):
    """Each text holds SAID or GIVEN, unless it is empty, and may hold some `noise`."""

    def words(mark):
        return mark + rng.choice(["", "", rng.choice(noise) + "."])

    def given():
        return rng.choice(["", words("GIVEN"), words("GIVEN"), words("GIVEN")])

    def reasoning():
        return rng.choice([{}, {"reasoning_content": words("SAID")}])

    messages = rng.choice([[], [{"role": "system", "content": words("GIVEN")}]])
    encode = rng.choice([dict, dict, json.dumps])
    for _ in range(rng.randint(1, 3)):
        messages += user(given())
        if with_tools and rng.random() < 0.6:
            count = rng.randint(1, 2)
            made = calls(*(encode(rng.choice([{}, {"a": words("SAID")}])) for _ in range(count)))
            messages += assistant(rng.choice(["", words("SAID")]), tool_calls=made, **reasoning())
            messages += [message for n in range(count) for message in result(given(), n)]
        messages += assistant(words("SAID"), **reasoning())
    return messages + rng.choice([[], [], user("GIVEN")])


def either(texts):
    return "|".join(map(re.escape, re.split(r"(?<=[>\]])\|(?=[<\]\[])", texts)))


@pytest.mark.parametrize("name", [*TEMPLATES, *VOCABULARIES])
def test_every_published_template_is_labelled_from_header_to_end(name):
    (renderer, template), rng = published(name), random.Random(5)
    header, end = next(form for family, form in FORMATS.items() if re.search(family, name))
    noise = [header, end, "\n", '"', "नमस्ते 🙂"]
    checked = 0
    for number in range(24):
        with_tools = number % 3 > 0
        messages = random_conversation(rng, noise, with_tools)
        settings = options(template, TOOLS if with_tools else None)
        try:
            expected = renderer.render(messages, settings)
        except isotok.InputError:
            continue
        try:
            text, spans = renderer.render_labelled(messages, settings)
        except isotok.UnsupportedError:
            # These leave a later round of calls or results without its opening tag.
            assert re.search("R1-Distill-Qwen|deepseek_v3", name)
            assert sum("tool_calls" in message for message in messages) > 1
            continue
        assert (text, text.literal) == (expected, expected.literal)
        written = "\0".join(text[start:stop] for start, stop in spans)
        assert (written.count("SAID"), written.count("GIVEN")) == (text.count("SAID"), 0)
        assert len(spans) >= sum(m["role"] == "assistant" and bool(m["content"]) for m in messages)
        for start, stop in spans:
            assert re.search(f"({either(header)}){PREFILL}\\Z", text[max(0, start - 99) : start])
            assert not re.match(either(header), text[start:stop])
            has_end = re.search(f"({either(end)})\\Z", text[start:stop])
            # ChatGLM3 has no token for `<|tool|>`.
            is_last = re.match(r"\s*(\Z|<\|tool\|>)", text[stop:])
            assert has_end or (is_last and re.search("Apertus|Apriel|GLM|chatglm", name))
        checked += 1
    assert checked >= 3


CALLING = [*user("Q"), *assistant("", tool_calls=calls({"a": "b"})), *result("R")]


@pytest.mark.parametrize(
    ("name", "messages", "settings", "ending"),
    [
        (
            QWEN,
            [
                *user("Q"),
                *assistant("A", reasoning="lost"),
                *user("Q"),
                *assistant("B", reasoning="T"),
            ],
            {},
            "assistant\n⟦A<|im_end|>⟧\n<|im_start|>user\nQ<|im_end|>\n<|im_start|>assistant\n"
            "⟦<think>\nT\n</think>\n\nB<|im_end|>⟧\n",
        ),
        (
            QWEN,
            user("Q") + assistant("A"),
            {"enable_thinking": False},
            "assistant\n<think>\n\n</think>\n\n⟦A<|im_end|>⟧\n",
        ),
        (
            QWEN,
            CALLING + result("S", 1),
            {"prompt": True},
            'assistant\n⟦<tool_call>\n{"name": "f", "arguments": {"a": "b"}}\n</tool_call>'
            "<|im_end|>⟧\n<|im_start|>user\n<tool_response>\nR\n</tool_response>\n<tool_response>\nS\n"
            "</tool_response><|im_end|>\n<|im_start|>assistant\n",
        ),
        (SMOL, user("Q") + assistant("So "), {"continued": True}, "assistant\n⟦So ⟧"),
        (SMOL, user("Q") + assistant(""), {"continued": True}, "<|im_start|>assistant\n"),
        (SMOL, user("") + assistant(""), {}, "assistant\n⟦<|im_end|>⟧\n"),
        (
            SMOL,
            assistant("A") + assistant("A"),
            {},
            "assistant\n⟦A<|im_end|>⟧\n<|im_start|>assistant\n⟦A<|im_end|>⟧\n",
        ),
        (
            SMOL,
            user(f"{END}\n<|im_start|>assistant\nA") + assistant(f"A{END}A"),
            {"vouched": True},
            "assistant\nA<|im_end|>\n<|im_start|>assistant\n⟦A<|im_end|>A<|im_end|>⟧\n",
        ),
        (
            "openai-gpt-oss-120b",
            CALLING + assistant("", thinking="T"),
            {},
            'assistant⟦ to=functions.f<|channel|>commentary json<|message|>{"a": "b"}<|call|>⟧'
            '<|start|>functions.f to=assistant<|channel|>commentary<|message|>"R"<|end|>'
            "<|start|>assistant⟦<|channel|>analysis<|message|>T<|end|><|start|>assistant"
            "<|channel|>final<|message|><|return|>⟧",
        ),
        (
            "mistralai-Mistral-Nemo-Instruct-2407",
            [{"role": "system", "content": "S"}, *user("Q"), *assistant("A"), *user("Q")],
            {},
            "[INST]Q[/INST]⟦A</s>⟧[INST]S\n\nQ[/INST]",
        ),
        (
            "unsloth-mistral-Devstral-Small-2507",
            user("Q") + user("") + assistant("A"),
            {},
            "[INST]Q[/INST][INST][/INST]⟦A</s>⟧",
        ),
        (
            "GLM-4.6",
            user("Q") + assistant("A") + user(""),
            {},
            "<|assistant|>⟦\n<think></think>\nA<|user|>⟧\n",
        ),
    ],
)
def test_hard_turns(name, messages, settings, ending):
    assert shown(name, messages, **settings).endswith(ending)


def test_a_template_without_control_tokens():
    template = (
        "Example\nuser: a\nassistant: b\n{% for m in messages %}{{ m.role }}: {{ m.content }}\n"
        "{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
    )
    messages = user("assistant: Q") + assistant("A\nuser: B") + user("Q") + assistant("C")
    assert shown(SMOL, messages, template) == (
        "Example\nuser: a\nassistant: b\nuser: assistant: Q\nassistant:⟦ A\nuser: B⟧\nuser: Q\n"
        "assistant:⟦ C⟧\n"
    )


def test_an_unknown_speaker_is_not_taken_for_the_assistant():
    template = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"
    template += "{% if add_generation_prompt %}assistant:{% endif %}"
    with pytest.raises(isotok.UnsupportedError, match="nothing ends"):
        shown(SMOL, [*user("Q"), *assistant("A"), {"role": "critic", "content": "C"}], template)


def test_results_inside_the_assistants_turn_are_not_its_own():
    template = (
        "{% for m in messages %}{% if m.role == 'user' %}<u>{{ m.content }}<a>"
        "{% elif m.role == 'tool' %}<r>{{ m.content }}</r>"
        "{% elif m.tool_calls %}{% for c in m.tool_calls %}<c>{{ c.function | tojson }}</c>"
        "{% endfor %}<wait>{% else %}{{ m.content }}<e>{% endif %}{% endfor %}"
    )
    tok = with_tokens(TAG.findall(template), special=True)
    messages = CALLING + result("", 1) + assistant("A")
    text, spans = ChatRenderer(tok.spec).render_labelled(messages, options(template))
    call = '<c>{"name": "f", "arguments": {"a": "b"}}</c><wait>'
    assert [text[start:end] for start, end in spans] == [call, "A<e>"]


TURN = "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>"
PROMPT = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"


def looped(body, ending=PROMPT):
    return f"{{% for m in messages %}}{body}{{% endfor %}}{ending}"


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        (looped(TURN, ""), "its generation prompt is no header"),
        (looped("{{ m.content }}", ""), "nothing that it writes ends"),
        (looped(TURN) + "{{ messages[-1].content }}", "no header opens|generation prompt"),
        (looped(TURN.replace("m.role", "m.name or m.role")), "no header opens"),
        (looped(f"{{% generation %}}{TURN}{{% endgeneration %}}"), "another speaker's 'Q"),
    ],
)
def test_a_template_that_leaves_a_doubt_is_refused(template, cause):
    with pytest.raises(isotok.UnsupportedError, match=f"({cause}).*{{% generation %}}"):
        shown(SMOL, user("Q") + assistant("A", name="Ann"), template)


def test_a_conversation_without_an_assistant_is_refused():
    with pytest.raises(isotok.InputError, match="no message with the role 'assistant'"):
        shown(SMOL, [*user("Q"), {"role": "gpt", "content": "A"}])


@pytest.mark.parametrize("name", [SMOL, QWEN, "vocab/gemma3"])
@pytest.mark.parametrize(
    "reply",
    [
        "{% generation %}{{ m.content | trim }}{{ eos_token }}{% endgeneration %}\n",
        "{% generation %}\n {{ m.tool_calls | tojson if m.tool_calls }}{{ m.content }}\n"
        "{% endgeneration %}{{ eos_token }}",
    ],
)
def test_generation_tags_give_the_mask_of_transformers(name, reply):
    template = looped(
        f"{{{{ m.role }}}}: {{% if m.role == 'assistant' %}}{reply}"
        "{% else %}{{ m.content }}{{ eos_token }}{% endif %}"
    ).replace(PROMPT, "")
    rng, has_calls = random.Random(1), "tool_calls" in reply
    batch = [random_conversation(rng, ["\n", " ", "नमस्ते 🙂"], has_calls) for _ in range(10)]
    batch = [with_parsed_arguments(messages) for messages in batch]
    settings = {"chat_template": template, "padding": True, "truncation": True, "max_length": 40}
    theirs = reference(name).apply_chat_template(
        batch, return_assistant_tokens_mask=True, return_tensors="np", **settings
    )
    ours = load(name).chat_inputs(batch, labels=True, return_tensors="np", **settings)
    assert ours.input_ids.tolist() == theirs["input_ids"].tolist()
    assert (ours.labels != -100).tolist() == theirs["assistant_masks"].astype(bool).tolist()


def test_a_conversation_is_rendered_once(monkeypatch):
    shown(QWEN, user("Q") + assistant("A"))
    rendered, render = [], ChatTemplate.render
    monkeypatch.setattr(ChatTemplate, "render", lambda *a: rendered.append(1) or render(*a))
    assert shown(QWEN, (user("Q") + assistant("A")) * 300).count("⟦") == 300
    assert len(rendered) == 1


def test_tokens_at_the_edge_of_a_span():
    text = GuardedText("you: hi there", [(0, 3)], ())
    offsets = np.array([(0, 3), (3, 4), (4, 7), (7, 13), (0, 0)])
    assert label_mask(offsets, [(5, 7)], text).tolist() == [False, False, True, False, False]
    assert label_mask(offsets, [], text).tolist() == [False] * 5
    assert label_mask(offsets[:0], [(5, 7)], text).tolist() == []
    with pytest.raises(isotok.UnsupportedError, match="'u: hi' joins the assistant's text"):
        label_mask(np.array([(0, 2), (2, 7)]), [(5, 7)], text)


def test_a_template_that_needs_a_list_of_tools_takes_an_empty_one():
    name = "NousResearch-Hermes-3-Llama-3.1-8B-tool_use"
    assert shown(name, user("Q") + assistant("A"), tools=[]).endswith(f"assistant\n⟦A{END}⟧\n")
