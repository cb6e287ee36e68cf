import gc
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.chats import SMOL, rendered, user
from support.shared_data import load

import isotok
from isotok.chat import budget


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
    BIG + "{% set t = s + 'b' %}" + often("t.split('b')"),
    BIG + "{% set t = s.upper() | tojson %}" + often("t.lstrip('\"')"),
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
    "{% if x %}" + "{% elif x %}" * 6000 + "{% endif %}",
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
    "{% set a = 2**16000 %}{% set b = 2**8000 + 1 %}" + often("a % b < 0"),
    "{{ (['a'] * 99999) | map(attribute='0.' * 99999 + '0') | list | length }}",
    "{{ '%9999999999s' is even }}",
    "{{ '%9999999999s' | format('a') }}",
    "{{ '{a:9999999999}'.format_map({'a': 1}) }}",
    "{{ [1] | map('round', -9999999999) | list }}",
    "{{ lipsum(10**10) }}",
    "{{ (1).to_bytes(9999999999) }}",
    "{{ range(0, 0x1" + "0" * 99 + ", 0x1" + "0" * 98 + ") | unique | list }}",
    "{% set n = namespace(x=3) %}" + doubling("n.x * n.x").partition("%}")[2],
    BIG + "{{ ('%(a)s' * 99999) % {'a': s} }}",
    BIG + "{{ ('{0}' * 99999).format(s) }}",
    BIG + "{{ s.strip('b' * 999999 + 'a') }}",
    BIG + "{{ s.rfind('ab' + s[:500000]) }}",
    BIG + "{{ [s.split] * 99999 }}",
    BIG + "{{ s[1:] + 'b' in [s] * 3 + [s] * 3 }}",
    BIG + "{{ range(99999) | list | tojson(separators=(s, s)) }}",
    # The copies of a growing string are paid back only if they are gone.
    BIG + doubling("[n.x, s + s]"),
    BIG + often("s + s"),
    doubling("{'a': n.x, 'b': n.x}", "{{ n.x.items().mapping }}"),
    doubling("(n.x, n.x)", "{{ n.x in {} }}"),
    doubling("(n.x, n.x)", "{{ {}.get(n.x) }}"),
    doubling("[n.x, n.x]", "{{ raise_exception(message=n.x) }}"),
    doubling("cycler(n.x, n.x).items", "{{ n.x }}"),
    doubling("dict(a=n.x, b=n.x)", "{{ n.x }}"),
    doubling("f(n.x, n.x) or n.x").replace(
        "{% for", "{% macro f() %}{% set n.x = varargs %}{% endmacro %}{% for"
    ),
    BIG + "{% set n = namespace() %}{% set a = [n] * 99999 %}{% set n.x = s %}{{ a }}",
    BIG + "{{ range(99999) | map(attribute='x', default=s) | sort }}",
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
        assert "past isotok's limit" in str(error) or "which isotok leaves out" in str(error)
        print("refused", flush=True)
    else:
        sys.exit(template)
"""


def test_runaway_templates_are_refused_within_a_memory_and_time_cap():
    command = [sys.executable, "-c", UNDER_A_CAP]
    run = subprocess.run(command, input=json.dumps(RUNAWAYS), capture_output=True, text=True)
    assert RUNAWAYS[run.stdout.count("refused") :][:1] == [], run.stderr


EVERY_OPERATION = f"""
import itertools, resource, jinja2, markupsafe, isotok

tok = isotok.load({SMOL!r})
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
jinja = jinja2.Environment()
calls = [f" | {{name}}" for name in jinja.filters]
calls += [f".{{name}}" for name in dir(markupsafe.Markup) + dir(int) if name[0] != "_"]
calls += [f" is {{name}}" for name in jinja.tests if name.isidentifier()]
for call in calls:
    template = f"{{{{% set x = a{{call}}(*b) %}}}}{{{{{{{{ x | list if x is iterable }}}}}}}}"
    for a, b in itertools.product(
        ["a\\t\\n" * 999, [[1]], 1], [[10**10], [-(10**10)], [10**10, "a"], ["a", 10**10]]
    ):
        try:
            tok.render_chat([{{}}], chat_template=template, a=a, b=b)
        except isotok.IsotokError:
            pass
print(len(calls))
"""


def test_no_filter_method_or_test_grows_with_a_number():
    """Fails when a new Python or Jinja brings one that has to be left out."""
    run = subprocess.run([sys.executable, "-c", EVERY_OPERATION], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-2000:]
    assert int(run.stdout) > 100


def test_large_values_below_the_limits_are_rendered():
    template = BIG + "{{ s | length }} {{ ([0] * 200000) | length }} {{ 2**63 }}"
    assert load(SMOL).render_chat(user("a"), chat_template=template) == f"1000000 200000 {2**63}"


def test_what_is_left_out_is_named_but_only_where_it_runs():
    template = "{% if wide %}{{ 'a' | center(9) }}{% endif %}b"
    assert load(SMOL).render_chat(user("a"), chat_template=template) == "b"
    with pytest.raises(isotok.UnsupportedError, match=r"`center`.*pass it as chat_template="):
        load(SMOL).render_chat(user("a"), chat_template=template, wide=True)


def test_a_template_may_gather_a_long_conversation_in_one_string():
    template = (
        "{% set n = namespace(x='') %}{% for m in messages %}"
        "{% set n.x = n.x + m.content + eos_token %}{% endfor %}{{ n.x }}"
    )
    messages = user("word " * 100) * 1000
    expected = rendered(SMOL, messages, chat_template=template)
    assert load(SMOL).render_chat(messages, chat_template=template) == expected


def test_a_long_text_in_a_list_is_freed_with_its_rendering():
    def budgets_alive():
        gc.collect()
        return sum(type(held) is budget.Budget for held in gc.get_objects())

    template, before = "{{ [messages[0].content + eos_token] | length }}", budgets_alive()
    assert load(SMOL).render_chat(user("a" * 20_000), chat_template=template) == "1"
    assert budgets_alive() == before


def test_a_runaway_spends_nothing_of_another_thread():
    tok = load(SMOL)
    expected = tok.encode_chat(user("a"))
    with ThreadPoolExecutor(1) as pool:
        runaway = pool.submit(tok.render_chat, user("a"), chat_template=often("1"))
        while not runaway.done():
            assert tok.encode_chat(user("a")) == expected
    assert isinstance(runaway.exception(), isotok.UnsupportedError)


def test_one_long_pause_does_not_end_a_template(monkeypatch):
    now = [0]
    monkeypatch.setattr(budget, "thread_time", lambda: now[0])
    allowance = budget.Budget(0)
    for now[0] in (0, 100, 102):
        allowance.look_at_clock()
    now[0] = 104
    with pytest.raises(isotok.UnsupportedError, match="runs too long"):
        allowance.look_at_clock()
