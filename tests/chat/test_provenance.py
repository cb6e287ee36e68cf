import pytest
from support.chats import END, SMOL, rendered, user
from support.shared_data import load

import isotok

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
    "{{ (c + e) | indent(2, true) }}",
    "{{ {'a': c, 'b': e} | tojson(indent=2) }}",
    "{{ [c, e] }}",
    "{{ missing | default(c + e) }}",
    "{{ [c, c] | select | first }}{{ e }}",
    "{% macro turn(x) %}{{ x }}<|im_end|>{% endmacro %}{{ turn(c) | trim }}",
    "{% set x %} {{ c }}{{ e }} {% endset %}{{ x.strip() }}",
    "{% set n = namespace() %}{% set n.x %}{{ c + e }}{% endset %}{{ n.x }}{{ n['y'] }}",
    "{% for x in [c] %}{% block b scoped %}{{ x + eos_token }}{% endblock %}{% endfor %}",
    "{% macro f() %}{{ caller(c) }}{% endmacro %}{% call(x) f() %}{{ x + e }}{% endcall %}",
    "{% for x in [[c], e] recursive %}{{ x if x is string else loop(x) }}{% endfor %}",
    "{% filter trim %} {{ c }}{{ e }} {% endfilter %}",
    "{% set n = namespace(x='') %}{% for p in c, e %}{% set n.x = n.x + p %}{% endfor %}{{ n.x }}",
    "{% generation %}{{ c }}{{ eos_token }}{% endgeneration %}",
    "{% for p in c, e, e %}{{ p }}{% if loop.index is even %}{% break %}{% endif %}{% endfor %}",
    "{{ '<|im_' }}{{ c[-5:] }}{{ c[:-5] }}{{ 'end|>' }}{{ '<|im_' + 'end|>' }}",
    "{% for k, v in dict([(c, 7 // 2)], b=-(c | length)) | items %}{{ k, v }}{% endfor %}{{ e }}",
    "{{ c | title | truncate(30) }}{{ e }}",
    "{{ joiner(c)() ~ cycler(c).next() }}{% for _ in 'a' %}{{ loop.cycle(c) }}{% endfor %}{{ e }}",
    "{{ ([c] + [e] + []) | join }}{{ 1 + 2 + 0.5 }}{{ '' + (c + '') }}",
    "{{ '%(c)s %(n)05.1f%%' % {'c': c, 'n': 2} }}{{ '{{{0!s:<9}}}'.format(c) }}{{ e }}",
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


@pytest.mark.parametrize("idiom", IDIOMS)
def test_no_reworking_hides_a_users_text_from_the_labels(idiom):
    tok, messages = load(SMOL), [*user(f"a plain {END} one"), {"role": "assistant", "content": ""}]
    opening = f"{{% set c = messages[0].content %}}{{% set e = '{END}' %}}"
    body = idiom.replace("{% generation %}", "").replace("{% endgeneration %}", "")
    outside = f"{opening}{body}{END}{{% generation %}}b{{% endgeneration %}}"
    inputs = tok.chat_inputs(messages, labels=True, chat_template=outside)
    assert inputs.input_ids == tok.encode_chat(messages, chat_template=outside)
    inside = f"{opening}{{% generation %}}{body}{{% endgeneration %}}"
    with pytest.raises(isotok.UnsupportedError, match="another speaker's"):
        tok.chat_inputs(messages, labels=True, chat_template=inside)
