"""Calls that are read without typer mean what they mean to typer."""

import importlib
import random
import subprocess
import sys
from functools import wraps
from inspect import signature

import pytest
from support.shared_data import tokenizer_json

from isotok.cli.parameters import read_plain
from isotok.cli.parsing import parse_and_run

WORDS = [
    *["a", "b c", "", "-", "--", "-5", "-h=", "--json", "-f", "--file", "--text", "--ids", "-t"],
    *["--parse-special", "--add-special-tokens", "--revision", "--pattern", "--field", "-tx"],
    *["--skip-bad", "--skip-special-tokens", "--input-format", "--pattern=x", "--tokenizer"],
]


@pytest.mark.parametrize("name", ["count", "encode", "decode", "show"])
def test_typer_reads_a_plain_call_alike(name):
    run = importlib.import_module(f"isotok.cli.{name}").run
    defaults = {key: each.default for key, each in signature(run).parameters.items()}
    seen = []
    record = wraps(run)(lambda **keywords: seen.append(keywords))
    generator = random.Random(0)
    while len(seen) < 25:
        args = generator.choices(WORDS, k=generator.randrange(5))
        args.insert(place := generator.randint(0, len(args)), "-t")
        args.insert(place + 1, "gpt2")
        if (keywords := read_plain(run, args)) is not None:
            assert not parse_and_run({name: record}, [name, *args])
            assert seen[-1] == defaults | keywords, args


@pytest.mark.parametrize("args", [[], ["a"], ["-t"], ["-t", "a", "-t", "b"], ["-t", "a", "-h"]])
def test_help_and_mistakes_are_left_to_typer(args):
    assert read_plain(importlib.import_module("isotok.cli.count").run, args) is None


@pytest.mark.parametrize("args", [["count", "a"], ["encode", "a"], ["decode", "1"], ["show", "a"]])
def test_a_plain_call_loads_nothing_heavy(args):
    source = str(tokenizer_json("openai-community/gpt2"))
    command = [sys.executable, "-X", "importtime", "-m", "isotok", *args, "-t", source]
    trace = subprocess.run(command, capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in trace.stderr.splitlines()}
    assert "isotok.cli.inputs" in modules
    assert not modules & {"typer", "pydantic", "huggingface_hub", "jinja2"}
