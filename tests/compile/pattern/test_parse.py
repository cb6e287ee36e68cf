"""The parser's trees against what Oniguruma and fancy-regex match."""

import random
import string
from itertools import product

import pytest
from support.regex_oracles import (
    DIALECTS,
    random_pattern,
    random_texts,
    reference_matches,
    tree_matches,
)
from tiktoken_ext.openai_public import r50k_pat_str

from isotok import Tokenizer
from isotok.compile.pattern.parse import parse
from isotok.errors import FormatError, UnsupportedError
from isotok.spec import Pattern, Spec, Split, WordLevel
from isotok.unicode import table

both_dialects = pytest.mark.parametrize("dialect", DIALECTS)

UPPER, LOWER = r"\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}", r"\p{Ll}\p{Lm}\p{Lo}\p{M}"
CONTRACTION = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
TAIL = r"| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
REALISTIC = [
    r50k_pat_str,
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    rf"{CONTRACTION}|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{{1,3}}{TAIL}",
    rf"[^\r\n\p{{L}}]?[{UPPER}]*[{LOWER}]+{CONTRACTION}?|[{UPPER}]+[{LOWER}]*{CONTRACTION}?{TAIL}",
    rf"[\p{{Han}}]+|[{UPPER}&&[^\p{{Han}}]]*[{LOWER}&&[^\p{{Han}}]]+{TAIL}",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+| ?[\p{P}\p{S}]+|[一-龥぀-ゟ゠-ヿ]+""",
    r" ?[^(\s|[.,!?…。，、।۔،])]+",
    r"\d{1,3}(?=(?:\d{3})*\b)",
    r"(?<=^|\s)\w+|(?<!^)\d",
    r" ?\p{L}+| ?\p{N}+",
    r"\d*\.?\d+|\d+,?\d*",
    r"(?i)<\|endoftext\|>|'s|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+",
    r"(\[[^\]]+]|Br?|Cl?|\(|\)|\.|=|#|-|\+|\\|\/|:|~|@|\?|>>?|\*|\$|\%[0-9]{2}|[0-9])",
    "(?x) \\p{ Letter }+ # words\n | \\d (?#one digit)",
]


def agrees(source, dialect, texts):
    """Compares with the reference. False where either side refuses, so nothing was compared."""
    try:
        tree = parse(Pattern(source, dialect))
    except UnsupportedError:
        return False
    except FormatError:
        assert reference_matches(source, dialect, []) is None, source
        return False
    expected = reference_matches(source, dialect, texts)
    if expected is not None:
        assert [tree_matches(tree, text) for text in texts] == expected, (source, texts)
    return expected is not None


@both_dialects
@pytest.mark.parametrize("source", REALISTIC)
def test_realistic_patterns(source, dialect):
    alphabet = [*"aAsſ111 \n\r.,$[]中あक\u093e½", "'s", "'LL", "'ſ", "  ", "1234"]
    assert agrees(source, dialect, random_texts(random.Random(0), 150, alphabet))


@both_dialects
def test_random_patterns(dialect):
    rng = random.Random(1)
    compared = [
        agrees(random_pattern(rng, dialect), dialect, random_texts(rng)) for _ in range(500)
    ]
    assert sum(compared) > 300


@both_dialects
def test_random_punctuation(dialect):
    rng = random.Random(2)
    signs = [
        *r"[[]]^--&&~:(){},12?*+|\\abA #.$",
        "[:alpha:]",
        "(?x)",
        "(?i)",
        "(?:",
        r"\d",
        "{1,2}",
    ]
    compared = 0
    for _ in range(1000):
        source = rng.choice(["{}", "[{}]"]).format("".join(rng.choices(signs, k=rng.randint(1, 7))))
        compared += agrees(source, dialect, random_texts(rng, 6, source + "ab"))
    assert compared > 400


@both_dialects
def test_every_ascii_escape(dialect):
    texts = [f"{string.printable}\0\a\b\x1b\x85½\u200d"[at : at + 8] for at in range(0, 107, 4)]
    forms = ["\\{}", "[\\{}]", "[+\\{}z]", "\\{}0041", "\\{}{{41}}", ".\\{}."]
    # Back-references, grapheme and control escapes, and hex escapes without digits.
    unsupported = "123456789cgkuxyGKXY" if dialect == "oniguruma" else ""
    for form, char in product(forms, string.printable):
        if not agrees(source := form.format(char), dialect, texts) and char not in unsupported:
            assert reference_matches(source, dialect, []) is None, source


@both_dialects
@pytest.mark.parametrize("form", [r"\p{%s}", r"[^x\P{%s}]", r"(?i)\P{%s}", r"(?i)[\p{^%s}]"])
def test_properties_in_each_position(form, dialect):
    texts = ["aAſ1½²_$!", " \t\x01\x85\xa0\xad", "ªé中Ⓐ\u0345\u200d\u0378😀"]
    names = [*table("regex_properties")[dialect], *table("regex_categories")[dialect]]
    refused = [name for name in names if not agrees(form % name, dialect, texts)]
    assert not refused


@pytest.mark.parametrize(
    ("dialect", "source", "text", "matches"),
    [
        ("oniguruma", r"\p{N}{1,3}+", "1234567", ["1234567"]),
        ("tiktoken", r"\p{N}{1,3}+", "1234567", ["123", "456", "7"]),
        ("oniguruma", "a{2}?b", "aab b", ["aab", "b"]),
        ("oniguruma", "a{3,1}a", "aaa aaaa", ["aaaa"]),
        ("oniguruma", "a(?i)b|c", "aB c aC", ["aB", "aC"]),
        ("tiktoken", "a(?i)b|c", "aB c aC", ["aB", "c", "C"]),
        ("tiktoken", "(a(?i))b", "aB", ["aB"]),
        ("oniguruma", r"\w", "½\u200d", ["½"]),
        ("oniguruma", r"[\w]", "½a", ["a"]),
        ("tiktoken", r"\w", "½\u200d", ["\u200d"]),
        ("oniguruma", "(?i)[ßﬃﬀ]", "ſS ẞ ffi", ["ſS", "ẞ", "ff"]),
        ("oniguruma", "(?i)[s][s]", "ß sS", ["sS"]),
        ("tiktoken", "(?i)ss|ß", "ẞ sſ", ["ẞ", "sſ"]),
        ("oniguruma", r"\xc3\xa9\o{101}\0", "éA\0", ["éA\0"]),
        ("oniguruma", r"\p{In_CJK_Unified_Ideographs}|\p{InLatin1Supplement}", "a中é", ["中", "é"]),
        ("oniguruma", r"\p{DEVA}|\p{ hira-gana }", "कあア", ["क", "あ"]),
        ("tiktoken", r"\p{Script=Deva}|\p{IsGreek}|\pN", "कα1a", ["क", "α", "1"]),
        ("tiktoken", "[a-e--b~~e-f]", "abcef", ["a", "c", "f"]),
    ],
)
def test_known_quirks(dialect, source, text, matches):
    assert tree_matches(parse(Pattern(source, dialect)), text) == matches
    assert reference_matches(source, dialect, [text]) == [matches]


@both_dialects
def test_shapes_that_the_references_rewrite(dialect):
    texts = ["a", "aaa", "ab", "aab", "abab", "aabaa", "bab", "abba", "ababa"]
    signs = ["?", "*", "+", "*?", "{2,}"]
    forms = ["a{}b{}a{}", "(?:a{}b{}a{})+", "(?:a{}(?:ba{}){})+", "a{}a|a{}b{}", "(?:(a{}){}b){}"]
    sources = [form.format(*picked) for form in forms for picked in product(signs, repeat=3)]
    assert sum(agrees(source, dialect, texts) for source in sources) > 300


@both_dialects
def test_assertions_before_a_dot_loop(dialect):
    texts = ["ba", "bab", "aab", "ab", "b\nab", "ca\nbb"]
    guards = ["", "^", "$", r"\A", r"\b", r"\B", "(?=a)", "(?!a)", "(?<=b)", "(?<!b)"]
    loops = [".*", ".+b", r"\O*", r"\O+b", ".*?b", r"\O*c|.*a", ".*b|a"]
    assert sum(agrees(guard + loop, dialect, texts) for guard, loop in product(guards, loops)) > 35


@both_dialects
def test_assertions_among_the_alternatives_of_a_lookbehind(dialect):
    texts = ["aaab", "b ab", "abc a", " bca\nb"]
    forms = ["(?<={}|{}).", "(?<!{}|{}).", "(?<=({}|{}))."]
    cases = product(forms, ["^", "$", r"\A", r"\b", r"\B", "(?<=b)"], ["a", "a*b", "(?:a|bc)c"])
    assert sum(agrees(form.format(*pair), dialect, texts) for form, *pair in cases) > 20


@both_dialects
def test_random_patterns_through_the_engine(dialect):
    rng = random.Random(3)
    compared = 0
    for source in [*REALISTIC, *(random_pattern(rng, dialect) for _ in range(150))]:
        texts = random_texts(rng)
        if (expected := reference_matches(source, dialect, texts)) is None:
            continue
        step = Split(Pattern(source, dialect), "Removed", invert=True)
        try:
            tokenizer = Tokenizer(Spec(WordLevel({"<unk>": 0}), pre_tokenizers=(step,)))
        except UnsupportedError:
            assert source not in REALISTIC
            continue
        assert [tokenizer.split(text) for text in texts] == expected, source
        compared += 1
    assert compared > 100


def test_a_literal_has_no_special_characters():
    assert tree_matches(parse(Pattern("[.\\", "literal")), "[a\\ [.\\") == ["[.\\"]


@pytest.mark.parametrize(
    ("dialect", "source", "message"),
    [
        ("oniguruma", r"(a)\1", "back-reference at position 3"),
        ("tiktoken", r"(?P<n>a)(?P=n)", "back-reference at position 8"),
        ("oniguruma", r"a\p{Klingon}", "unknown property 'Klingon' at position 1"),
        ("oniguruma", r"\X", "grapheme escape"),
        ("oniguruma", "(?W)a", "flag 'W'"),
        ("oniguruma", "(?i)ß", "multi-character fold"),
        ("oniguruma", "(?i)a(?:s)t", "multi-character fold.* at position 10"),
        ("oniguruma", "(?:a|)*", "can be empty"),
        ("tiktoken", "(?<=^a)b", "lookbehind"),
        ("tiktoken", "a?a|a?b", "same ambiguous part"),
        ("tiktoken", "c(?:a?b|a?c)|ca?a|ca?d", "same ambiguous part"),
        ("tiktoken", r"\d+\.?\d+", "does not run it as written"),
        ("oniguruma", r"\B.*b", "before an opening"),
        ("oniguruma", "a{1001}", "count above 1,000"),
        pytest.param("tiktoken", "a{" + "9" * 5000 + "}", "count above", id="huge count"),
        ("oniguruma", "(?:a{1000}){1000}", "unroll"),
        pytest.param("literal", "a" * 20_001, "limit is 20,000", id="long"),
        pytest.param("tiktoken", "(" * 5000, "nesting", id="deep groups"),
        pytest.param("tiktoken", "[" * 5000, "nesting", id="deep classes"),
        pytest.param("oniguruma", "(?i)" * 4000, "nesting", id="deep flags"),
        pytest.param("oniguruma", "a" + "?" * 5000, "nested", id="piled repeats"),
    ],
)
def test_refusals_name_the_construct(dialect, source, message):
    with pytest.raises(UnsupportedError, match=message):
        parse(Pattern(source, dialect))


@both_dialects
@pytest.mark.parametrize(
    "source", ["(a", "a)", "[a", "[]", "a\\", "*a", "[z-a]", r"[a-\d]", r"\p{L", r"\u12", "\ud800"]
)
def test_malformed_patterns(source, dialect):
    with pytest.raises(FormatError, match="at position"):
        parse(Pattern(source, dialect))
