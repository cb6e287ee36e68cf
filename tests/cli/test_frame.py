"""What every command shares: help, errors and interrupts."""

import os
import subprocess
import sys

import pytest
from support.command_line import isotok_cli
from support.shared_data import tokenizer_json

from isotok.cli import COMMANDS

ISOTOK = [sys.executable, "-m", "isotok"]
GPT2 = "openai-community/gpt2"


def test_help_lists_every_command():
    result = isotok_cli()
    assert result.status == 0
    assert all(f"\n  {name} " in result.out for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name):
    result = isotok_cli(name, "--help")
    assert (result.status, result.out.split()[:3]) == (0, ["Usage:", "isotok", name])


def test_help_loads_nothing_heavy():
    trace = subprocess.run(
        [sys.executable, "-X", "importtime", *ISOTOK[1:]],
        capture_output=True,
        text=True,
        check=True,
    )
    modules = {line.rpartition("|")[2].strip() for line in trace.stderr.splitlines()}
    assert "typer" in modules
    assert not modules & {"numpy", "huggingface_hub", "rich", "tokenizers", "jinja2", "pyarrow"}


@pytest.mark.parametrize(
    ("args", "status", "named"),
    [
        (["count", "a"], 2, "--tokenizer"),
        (["count", "--[b]\x1b[2J"], 2, "--[b]\\x1b[2J"),
        (["nonsense"], 2, "nonsense"),
        (["count", "-t", "./no[b]\x1b[2J\n.json", "a"], 1, "no[b]\\x1b[2J\\n.json"),
    ],
)
def test_an_error_is_one_harmless_line(args, status, named):
    result = isotok_cli(*args)
    assert (result.status, result.out, result.err.count("\n")) == (status, "", 1)
    assert named in result.err


def test_an_interrupt_ends_quietly(monkeypatch):
    def interrupt(*args, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("isotok.load", interrupt)
    assert isotok_cli("count", "-t", GPT2, "a") == (130, "", "")


def test_output_is_utf8_whatever_the_locale():
    result = subprocess.run(
        [*ISOTOK, "decode", "-t", tokenizer_json(GPT2), "2634"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert result.stdout == "é".encode()


def test_a_second_tokenizer_is_not_dropped_in_silence():
    result = isotok_cli("count", "-t", "one", "-t", "two", "text")
    assert result.status == 2
    assert "takes one tokenizer" in result.err
