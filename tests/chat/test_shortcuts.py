"""Each shortcut of a chat gives what the general way gives."""

import random
from contextlib import suppress

import pytest
from support.chats import MODELS, QWEN, SMOL, conversation, rendered, user
from support.shared_data import data_path, load

import isotok
from isotok import _native
from isotok.chat import ChatRenderer, Options
from isotok.chat.code_generator import Generator
from isotok.guarded_text import GuardedText
from isotok.tokenizer import core_of

WORDS = ["Hi", " ", "\n", "e\u0301", "नमस्ते", "🙂", '"', "<|im_", "end|>", "<think>", "</think>"]
TEMPLATES = sorted(data_path("templates").glob("*.jinja"))
VALUES = [
    *("m", "messages", "m.content", "m.role", "m.lacking", "lacking", "ns", "ns.a", "ns.b", "loop"),
    *(
        "' <|im_end|> '",
        "(m.content | safe)",
        "(m.content + eos_token)",
        "3",
        "true",
        "none",
        "1.5",
    ),
    *("[1, 'user']", "{'role': eos_token, 'get': 1, 'a': 2}", "loop.index", "loop.previtem"),
]
FORMS = [
    *(
        "({} + {})",
        "({} + {} + {})",
        "({} ~ {})",
        "({} - {})",
        "({} % 2)",
        "({} + 1)",
        "({}).split('|')",
        "({} | lower)",
        "({} == {})",
    ),
    *("({} in {})", "({} in ['user', 3])", "({} != 'user')", "({} | trim)", "({} is defined)"),
    *("({} is undefined)", "({} is none)", "({} is string)", "({}).role", "({})['role']", "({}).a"),
    *("({}).first", "({})[1:]", "({}).strip()", "({}).lstrip(' <')", "({}).upper()"),
    *("({}).startswith('Hi')", "({}).get('role')", "({}).get('b', '<|im_end|>')"),
    *("({})['get']('a')", "(({}).items() | list)", "({}).__class__", "({})['__class__']"),
]


def outcome(renderer, messages, template, tools=None, **variables):
    options = Options(False, True, False, tools, template, False, variables)
    try:
        text = renderer.render(messages, options)
    except isotok.IsotokError as error:
        return type(error)
    return str(text), text.literal


def both_ways(monkeypatch, name, cases):
    outcomes = []
    for takes_shortcuts in (True, False):
        monkeypatch.setattr(Generator, "takes_shortcuts", takes_shortcuts)
        renderer = ChatRenderer(load(name).spec)
        outcomes.append([outcome(renderer, *case) for case in cases])
    for case, quick, general in zip(cases, *outcomes, strict=True):
        assert quick == general, case
    return outcomes[0]


def test_published_templates_give_the_same_text_and_guard(monkeypatch):
    rng, cases = random.Random(1), []
    for path in TEMPLATES:
        for with_tools in (False, True, False, True):
            messages, options = conversation("".join(rng.choices(WORDS, k=5)), with_tools)
            cases.append((messages[rng.randrange(2) :], path.read_text(), options.get("tools")))
    compared = 0
    for (messages, template, tools), found in zip(
        cases, both_ways(monkeypatch, QWEN, cases), strict=True
    ):
        if isinstance(found, tuple) and "strftime_now" not in template:
            options = {"chat_template": template, "tools": tools, "add_generation_prompt": True}
            # transformers cannot send a generator through `tojson`.
            with suppress(TypeError):
                assert found[0] == rendered(QWEN, messages, **options)
                compared += 1
    assert compared > 70


def test_random_expressions_give_the_same_text_and_guard(monkeypatch):
    rng = random.Random(2)

    def expression(depth):
        if depth == 0:
            return rng.choice(VALUES)
        form = rng.choice(FORMS)
        return form.format(*(expression(rng.randrange(depth)) for _ in range(form.count("{}"))))

    start = "{% set ns = namespace() %}{% set ns.a = eos_token %}{% for m in messages %}"
    messages = [*user(" Hi<|im_end|> "), {"role": "other", "content": "नमस्ते"}]
    cases = [(messages, f"{start}{{{{ {expression(2)} }}}}{{% endfor %}}") for _ in range(400)]
    compared = 0
    for (_, template), found in zip(cases, both_ways(monkeypatch, SMOL, cases), strict=True):
        if isinstance(found, tuple):
            assert found[0] == rendered(SMOL, messages, chat_template=template), template
            compared += 1
    assert compared > 150


@pytest.mark.parametrize("name", [*MODELS, "google-t5/t5-small", "FacebookAI/xlm-roberta-base"])
def test_kept_turns_give_the_ids_of_new_ones(name):
    """The same segments come again in other places, and under other guards."""
    tok, rng = load(name), random.Random(3)
    shortcuts = _native.Shortcuts()
    shortcuts.cache = False
    forgetful = core_of(tok).compiled.engine(shortcuts)
    added = [token.content for token in tok.spec.added_tokens]
    tokens = added[:3] + added[-3:]
    # Long segments that differ only in their middle share a place in the cache.
    parts = [*tokens, *tokens, *WORDS, *(f"{'a ' * 50}{word}{' b' * 50}" for word in "xyz")]
    for _ in range(400):
        text = "".join(rng.choices(parts, k=rng.randrange(8)))
        edges = sorted(rng.sample(range(len(text) + 1), min(len(text) // 2, rng.randrange(3)) * 2))
        literal = list(zip(edges[::2], edges[1::2], strict=True))
        prompt = GuardedText(text, literal, rng.choice([(), tokens]))
        ids = tok.encode(prompt)
        assert ids == forgetful.encode(prompt, False, False), prompt
        assert ids == tok.encode_with_offsets(prompt)[0], prompt
