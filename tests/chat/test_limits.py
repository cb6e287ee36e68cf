import json
import subprocess
import sys

import pytest
from support.chats import SMOL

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
