import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache

import pytest
from shared_data import load, source

import isotok
from isotok.chat import budget
from isotok.spec import UnicodeForm

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QWEN = "vocab/qwen3"
MODELS = [SMOL, QWEN, "vocab/llama3_1", "vocab/gemma3", "vocab/deepseek_v3"]
END = "<|im_end|>"


@cache
def reference(name):
    """transformers on the file as it is: AutoTokenizer rebuilds SmolLM2's pipeline."""
    from transformers import PreTrainedTokenizerFast

    return PreTrainedTokenizerFast.from_pretrained(source(name))


def rendered(name, messages, **options):
    return reference(name).apply_chat_template(messages, tokenize=False, **options)


def user(content):
    return [{"role": "user", "content": content}]


def conversation(text, with_tools):
    """Messages and options with `text` in every place where a caller can put one."""
    messages = [{"role": role, "content": text} for role in ("system", "user", "assistant", "user")]
    if not with_tools:
        return messages, {}
    call = {"type": "function", "function": {"name": text, "arguments": {text: [text, 1.5, None]}}}
    messages += [
        {"role": "assistant", "content": text, "reasoning": text, "tool_calls": [call, call]},
        {"role": "tool", "name": text, "content": text, "tool_calls": None},
    ]
    schema = {"name": text, "description": text, "parameters": {"properties": {text: {}}}}
    return messages, {"tools": [{"type": "function", "function": schema}]}


def controls(tok, ids):
    tags = {t.id for t in tok.spec.added_tokens if t.special or t.content.startswith("<")}
    return [token for token in ids if token in tags]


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
    # Qwen's template itself takes an assistant's message apart at these.
    for token in sorted(typed - {"<think>", "</think>"}):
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


def test_guarded_stretches_may_overlap():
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
        end = tok.token_to_id(tok.spec.config["eos_token"])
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


# Each writes the end token `e` once, beside the message `c`.
IDIOMS = [
    "{{ c ~ e ~ 1 }}",
    "{{ (' ' + c + e + ' ') | trim }}",
    "{{ (c + e + 'xx').rstrip('x').lstrip() }}",
    "{{ ('x' + c + e)[1:] }}{{ c[::-1][::-1] }}",
    "{{ (c + e) | reverse | reverse }}",
    "{% for char in c + e %}{{ char }}{% endfor %}",
    "{{ (c + '#' + e).split('#') | join('-') }}",
    "{{ ' '.join((c + ' ' + e).split()) }}",
    "{{ (c + '\\n' + e).splitlines() | map('trim') | join }}",
    "{{ (c + '#' + e).rpartition('#')[2] }}{{ (c + e).rsplit(e, 1)[0] }}",
    "{{ [c, c] | join(e) }}",
    "{{ [{'a': c}, {'a': e}] | join(attribute='a') }}",
    "{{ (c + '#').replace('#', e) }}",
    "{{ (c + e) | replace('a', 'bb') }}",
    "{{ (c + e).replace('', '') }}{{ 'ab'.replace('', '-', 2) }}{{ 'ab' | replace('', '-', 3) }}",
    "{{ dict.fromkeys([c + e]) | first }}",
    "{{ '%s%s' % (c, e) }}",
    "{{ '%s<|im_end|>' | format(c) }}",
    "{{ '{}{end:>12}'.format(c, end=e) }}",
    "{{ (c + e) | upper | lower }}",
    "{{ (c + e) | string | safe }}",
    "{{ (c + e) | safe + '<' }}",
    "{{ (c + e) * 1 }}",
    "{{ (c + e) | center(60) }}",
    "{{ (c + e) | indent(2, true) }}",
    "{{ {'a': c, 'b': e} | tojson(indent=2) }}",
    "{{ [c, e] }}",
    "{{ missing | default(c + e) }}",
    "{{ [c, c] | select | first }}{{ e }}",
    "{% macro turn(x) %}{{ x }}<|im_end|>{% endmacro %}{{ turn(c) | trim }}",
    "{% set x %} {{ c }}{{ e }} {% endset %}{{ x.strip() }}",
    "{% filter trim %} {{ c }}{{ e }} {% endfilter %}",
    "{% set n = namespace(x='') %}{% for p in c, e %}{% set n.x = n.x + p %}{% endfor %}{{ n.x }}",
    "{% generation %}{{ c }}{{ eos_token }}{% endgeneration %}",
    "{% for p in c, e, e %}{{ p }}{% if loop.index is even %}{% break %}{% endif %}{% endfor %}",
    "{{ '<|im_' }}{{ c[-5:] }}{{ c[:-5] }}{{ 'end|>' }}{{ '<|im_' + 'end|>' }}",
    "{% for k, v in dict([(c, 7 // 2)], b=-(c | length)) | items %}{{ k, v }}{% endfor %}{{ e }}",
    "{{ (c ~ ' www.a.org') | urlize | striptags | wordwrap(30) }}{{ e }}",
    "{{ dict(a=c).get('a') }}{{ strftime_now('%Y') }}{{ e }}{{ documents }}{{ tools }}",
]


@pytest.mark.parametrize("idiom", IDIOMS)
def test_templates_may_rework_text_in_any_usual_way(idiom):
    tok = load(SMOL)
    template = f"{{% set c = messages[0].content %}}{{% set e = '{END}' %}}{idiom}"
    for content in ("a plain one", f"a {END}", f"▒{END} b {END}"):
        expected = rendered(SMOL, user(content), chat_template=template)
        assert tok.render_chat(user(content), chat_template=template) == expected
        ids = tok.encode_chat(user(content), chat_template=template)
        assert ids.count(tok.token_to_id(END)) == 1
        assert tok.decode(ids) == expected


def test_a_control_token_that_cannot_be_followed_is_refused():
    template = "{{ (messages[0].content + eos_token) | tojson }}"
    with pytest.raises(isotok.UnsupportedError, match="cannot be told apart"):
        load(SMOL).encode_chat(user('"quoted"'), chat_template=template)


def test_named_templates_and_message_objects():
    @dataclass
    class Message:
        role: str
        content: str

    listed = [
        {"name": name, "template": name + "{{ messages[0].content }}"}
        for name in ("default", "tool_use", "rag")
    ]
    tok = isotok.Tokenizer(replace(load(SMOL).spec, config={"chat_template": listed}))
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
        (SMOL, user("a"), {"chat_template": "{{ eos_token._mask[0] }}"}, "unsafe"),
        (SMOL, user("a"), {"chat_template": "{{ namespace(__html__=1) }}"}, "unsafe"),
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


def doubling(expression, ending=""):
    loop = f"{{% for _ in range(200) %}}{{% set n.x = {expression} %}}{{% endfor %}}"
    return f"{{% set n = namespace(x='ab') %}}{loop}{ending}"


def often(expression):
    loops = "{% for i in range(99999) %}{% for j in range(99) %}"
    return f"{loops}{{% set x = {expression} %}}{{% endfor %}}{{% endfor %}}"


BIG = "{% set s = 'a' * 1000000 %}"
RUNAWAYS = [
    "{{ 'a' * 10**10 }}",
    "{{ [0] * 10**10 }}",
    "{{ 9 ** (9 ** 9) }}",
    "{{ 'a'.ljust(10**10) }}",
    "{{ 'a' | center(10**10) }}",
    "{{ '%9999999999s' % 'a' }}",
    "{{ '%*s' % (10**10, 'a') }}",
    "{{ '{:9999999999}'.format('a') }}",
    "{{ '{:{}}'.format('a', 10**10) }}",
    "{{ [[1]] | tojson(indent=10**10) }}",
    "{{ [1] | batch(10**10, 0) | list }}",
    "{{ ('\\n' * 100000) | indent(100000, blank=true) }}",
    BIG + "{{ s.replace('a', s) }}",
    BIG + "{{ s | replace(new=s, old='a') }}",
    BIG + "{{ s.join(s) }}",
    BIG + "{{ (s | safe).replace('a', s) }}",
    BIG + "{{ s.split('a') | length }}",
    BIG + "{{ s | list | length }}",
    BIG + "{{ range(99999) | join(s) }}",
    BIG + "{{ [s] * 99999 }}",
    BIG + "{% for _ in range(99999) %}{{ s }}{% endfor %}",
    BIG + "{% for _ in range(99999) %}{{ 'b' in s }}{% endfor %}",
    BIG + "{% for _ in range(99999) %}{% set x = s[1:] %}{% endfor %}",
    "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    "{% for a in range(99999) %}{% for b in range(99999) if false %}{% endfor %}{% endfor %}",
    "{% macro f(n) %}{{ f(n - 1) ~ f(n - 1) if n }}{% endmacro %}{{ f(50) }}",
    "{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}",
    doubling("n.x + n.x"),
    doubling("n.x ~ n.x"),
    doubling("n.x | tojson"),
    doubling("[n.x, n.x]", "{{ n.x }}"),
    doubling("(n.x, n.x)", "{{ {n.x: 1} | length }}"),
    doubling("namespace(a=n.x, b=n.x)", "{{ n }}"),
    "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
    "{{ 1 }}" * 40_000,
    "{{ a }}" * 20_001,
    "".join(f"{{% set a{n} = 1 %}}{{% if x %}}{{% endif %}}" for n in range(400)),
    "{% if x %}" + "{% elif x %}" * 4000 + "{% endif %}",
    "{{ " + "9" * 5000 + " }}",
    "{{ ('<>' * 1000000) | striptags }}",
    "{{ ('a' * 3000000) | wordwrap(1) }}",
    "{{ (')' * 1000000 + 'a.') | urlize }}",
    BIG + "{{ s.encode('punycode') }}",
    BIG + "{{ s[[s] * 99999].x }}",
    BIG + "{{ [1] | map((s,) * 99999) | list }}",
    "{{ dict.fromkeys(range(0, 99999 * (2**61 - 1), 2**61 - 1)) | length }}",
    "{% macro f() %}{{ varargs[0] }}{% endmacro %}{% set a = [0] * 200000 %}" + often("f(*a)"),
    "{% set d = dict.fromkeys(range(99999)) %}" + often("d.keys() - []"),
    "{% set a = 2**16000 %}" + often("-a"),
    # Few steps, each of them dear.
    "{% set a = 2**16000 %}{% set b = 2**8000 + 1 %}" + often("a % b < 0"),
    "{{ (['a'] * 99999) | map(attribute='0.' * 99999 + '0') | list | length }}",
]
UNDER_A_CAP = f"""
import json, resource, sys, isotok

tok = isotok.load({SMOL!r})
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for template in json.load(sys.stdin):
    try:
        tok.encode_chat([{{"role": "user", "content": "a"}}], chat_template=template)
    except isotok.UnsupportedError as error:
        assert "past isotok's limit" in str(error)
        print("refused", flush=True)
    else:
        sys.exit(template)
"""


def test_runaway_templates_are_refused_within_a_memory_and_time_cap():
    command = [sys.executable, "-c", UNDER_A_CAP]
    run = subprocess.run(command, input=json.dumps(RUNAWAYS), capture_output=True, text=True)
    assert RUNAWAYS[run.stdout.count("refused") :][:1] == [], run.stderr


def test_one_long_pause_does_not_end_a_template(monkeypatch):
    now = [0]
    monkeypatch.setattr(budget, "monotonic", lambda: now[0])
    monkeypatch.setattr(budget, "thread_time", lambda: now[0])
    allowance = budget.Budget(0, {})
    for now[0] in (100, 102):
        allowance.step()
    now[0] = 104
    with pytest.raises(isotok.UnsupportedError, match="more than 3 seconds"):
        allowance.step()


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
