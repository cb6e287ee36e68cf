"""Commands whose output has lost its reader, cannot be written or was never opened."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import causal_models
from support.tokenizer_files import document, write_json
from support.trained import sample

from isotok.cli import COMMANDS

# The arguments of each command, and the last file that it writes.
RUNS = {
    "encode": (["-t", "tiny", "-f", "text.txt"], None),
    "decode": (["-t", "tiny", "256"], None),
    "count": (["-t", "tiny", "-f", "a.jsonl", "--skip-bad"], None),
    "show": (["-t", "tiny", "abc"], None),
    "cost": (["text.csv", "-t", "tiny", "--no-cross-check", "--out", "out"], "out/token_cost.json"),
    "inspect": (["-t", "tiny", "text.txt", "--out", "out"], "out/inspect.json"),
    "morphscore": (["-t", "tiny", "gold.tsv"], None),
    "verify": (["-t", "tiny", "--quick"], None),
    "convert": (["-t", "tiny", "--to", "hf", "-o", "out"], "out/tokenizer.json"),
    "pack": (["-t", "tiny", "a.jsonl", "--skip-bad", "-o", "out"], "out/manifest.json"),
    "train": (["text.txt", "--vocab-size", "258", "-o", "out"], "out/tokenizer.json"),
    "extend": (["-t", "tiny", "text.txt", "--add", "1", "-o", "out"], "out/tokenizer.json"),
    "adapt": (
        ["model", sample("hi"), "--add", "1", "--tokens", "1", "-o", "out"],
        "out/config.json",
    ),
    "prune": (["tiny", "text.txt", "-o", "out"], "out/tokenizer.json"),
    "cache": ([], None),
    "--help": ([], None),
}


@pytest.fixture(autouse=True)
def _workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # With buffers, as users have them, a write may fail as late as the exit.
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    write_json(Path("tiny/tokenizer.json"), document())
    Path("text.txt").write_text("one two three\n" * 5000)
    Path("text.csv").write_text("en,es\none,uno\n")
    Path("a.jsonl").write_text('{"text": "abc"}\n{\n')
    Path("gold.tsv").write_text("abcd\tabc d\nab\tx y\n")


@contextmanager
def closed_pipe():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end, "wb") as pipe:
        yield pipe


def run(name, *more, **options):
    if name == "adapt":
        causal_models.build(Path("model"), "tied")
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([sys.executable, "-m", "isotok", name, *RUNS[name][0], *more], **options)


def has_written(name):
    return RUNS[name][1] is None or Path(RUNS[name][1]).exists()


@pytest.mark.parametrize("name", [*COMMANDS, "--help"])
def test_a_closed_pipe_ends_quietly_and_costs_no_file(name):
    with closed_pipe() as pipe:
        result = run(name, stdout=pipe)
    assert result.returncode == 1 and has_written(name)
    assert all(line.startswith("isotok: ") for line in result.stderr.splitlines()), result.stderr
    assert "pipe" not in result.stderr


@pytest.mark.parametrize("name", ["count", "morphscore", "pack", "train", "extend", "prune"])
def test_the_work_goes_on_when_nobody_reads_its_messages(name):
    with closed_pipe() as pipe:
        result = run(name, stderr=pipe)
    assert result.returncode == 0 and result.stdout and has_written(name)


@pytest.mark.parametrize("is_opened", [True, False])
def test_json_stays_whole_without_standard_error(is_opened):
    with closed_pipe() as pipe:
        lost = {"stderr": pipe} if is_opened else {"preexec_fn": lambda: os.close(2)}
        result = run("cost", "--json", **lost)
    assert (result.returncode, len(json.loads(result.stdout)["rows"])) == (0, 2)


def test_an_error_keeps_its_status_when_both_streams_are_lost():
    with closed_pipe() as pipe:
        assert run("decode", "--nonsense", stdout=pipe, stderr=pipe).returncode == 2
        assert run("count", "none.jsonl", stdout=pipe, stderr=pipe).returncode == 1


def test_output_that_cannot_be_written_is_one_line():
    with Path("text.txt").open() as read_only:
        result = run("decode", stdout=read_only)
    assert (result.returncode, result.stderr) == (1, "isotok: Bad file descriptor.\n")


def test_a_command_that_writes_files_needs_no_standard_output():
    result = run("convert", preexec_fn=lambda: os.close(1))
    assert (result.returncode, result.stderr) == (0, "") and has_written("convert")
