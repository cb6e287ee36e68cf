"""encode, decode, count and show."""

import json

import pytest
from support.command_line import isotok_cli
from support.shared_data import load

GPT2 = "openai-community/gpt2"
HOSTILE = "[bold]a[/x] :smile: \x1b]0;title\x07\x1b[31m\x9b2J\r\u202eb"


@pytest.fixture(autouse=True)
def load_once(monkeypatch, tmp_path):
    tokenizer = load(GPT2)
    monkeypatch.setattr("isotok.load", lambda source, **options: tokenizer)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)


def out(command, *args, stdin=b""):
    result = isotok_cli(command, "-t", GPT2, *args, stdin=stdin)
    assert (result.status, result.err) == (0, "")
    return result.out


def error(command, *args, stdin=b""):
    result = isotok_cli(command, "-t", GPT2, *args, stdin=stdin)
    assert (result.status, result.out, result.err.count("\n")) == (1, "", 1)
    return result.err


def test_encode_prints_a_line_for_each_argument():
    assert out("encode", "Hello world", "", "a") == "15496 995\n\n64\n"
    assert json.loads(out("encode", "--json", "a")) == {"input": "argument 1", "ids": [64]}


def test_control_tokens_are_text_unless_asked_for():
    assert out("count", "<|endoftext|>") == "7\n"
    assert out("encode", "--parse-special", "<|endoftext|>") == "50256\n"


def test_files_keep_their_line_ends_and_lose_one_bom(tmp_path):
    data = "\ufeffa\r\nb\r\ufeff\n".encode()
    (tmp_path / "a.txt").write_bytes(data)
    expected = " ".join(map(str, load(GPT2).encode("a\r\nb\r\ufeff\n"))) + "\n"
    assert out("encode", "-f", "a.txt") == expected
    assert out("encode", stdin=data) == out("encode", "-", stdin=data) == expected


def test_count_adds_up_several_files(tmp_path):
    (tmp_path / "a.txt").write_text("Hello world")
    assert out("count", "-f", "a.txt", "-", stdin=b"a") == (
        "2\ta.txt\n1\tstandard input\n3\ttotal\n"
    )
    report = json.loads(out("count", "--json", "-f", "a.txt"))
    assert report == {"input": "a.txt", "tokens": 2, "chars": 11}


def test_a_file_name_is_not_counted_as_text_by_accident(tmp_path):
    (tmp_path / "a.txt").write_text("Hello world")
    assert "--file" in error("count", "a.txt")
    assert out("count", "--text", "a.txt") == "3\n"
    assert out("count", "a " * 3000) == "3001\n"


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_decode_undoes_encode(options):
    data = "naïve 🦜\r\n\x1b[0m\u2028".encode()
    assert out("decode", stdin=out("encode", *options, stdin=data).encode()).encode() == data


@pytest.mark.parametrize("ids", ["15496 995", "[15496, 995]", "15496,995,", "15496\r\n995\r\n"])
def test_ids_as_people_write_them(ids):
    assert out("decode", *ids.split()) == "Hello world"
    assert out("decode", stdin=ids.encode("utf-8-sig")) == "Hello world"


def test_decode_can_skip_control_tokens():
    assert out("decode", "64", "50256") == "a<|endoftext|>"
    assert (
        json.loads(out("decode", "--json", "--skip-special-tokens", "64", "50256"))["text"] == "a"
    )


@pytest.mark.parametrize(
    ("command", "args", "stdin", "named"),
    [
        ("decode", ["64", "1.5"], b"", '"1.5" in the arguments'),
        ("decode", ["99999"], b"", "99"),
        ("decode", [], b"-1", "-1"),
        ("decode", [], b'{"ids": [1, true]}', "True"),
        ("decode", [], b'{"ids": [1', "standard input"),
        ("decode", [], b'{"ids": [%s]}' % (b"9" * 5000), "standard input"),
        ("count", ["-f", "missing.txt"], b"", "missing.txt: No such file"),
        ("encode", ["-f", "."], b"", "Is a directory"),
        ("count", [], b"a\ncaf\xe9", "byte 0xE9 on line 2"),
        ("count", [], "a".encode("utf-16"), "not UTF-8"),
        ("encode", ["a\udcff"], b"", "argument 1 is not UTF-8"),
    ],
    ids=range(11),
)
def test_bad_input_is_named_in_one_line(command, args, stdin, named):
    assert named in error(command, *args, stdin=stdin)


def test_show_keeps_partial_characters_whole():
    assert out("show", "Hi 🦜\nyou") == "Hi│ 🦜⟨3⟩│\\n\nyou\n6 tokens, 8 characters\n"
    report = json.loads(out("show", "--json", "Hi 🦜"))
    assert [(len(group["ids"]), group["text"]) for group in report["groups"]] == [
        (1, "Hi"),
        (3, " 🦜"),
    ]
    assert report["tokens"][0] == "Hi"


def test_show_lists_ids():
    assert out("show", "--ids", "Hello world").splitlines()[3].split() == [
        *('"', 'world"', "Ġworld", "995")
    ]


def test_show_colours_tokens_on_a_terminal(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "153mHello\x1b[0m\x1b[38;5;16;48;5;223m world" in out("show", "Hello world")


@pytest.mark.parametrize("options", [[], ["--ids"], ["--json"]])
def test_show_prints_no_control_characters(options):
    assert not set(out("show", *options, HOSTILE)) & set("\x1b\x07\x9b\r\u202e")


def test_show_reads_no_markup():
    assert out("show", HOSTILE).replace("│", "").startswith("[bold]a[/x] :smile: \\x1b]0;title")
