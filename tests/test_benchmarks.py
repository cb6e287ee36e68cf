"""The benchmark's arithmetic and verdicts, on made-up timings. Nothing here is timed."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

CHECKOUT = Path(__file__).parent.parent


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=CHECKOUT, capture_output=True, encoding="utf-8")


def cell(suite, vocabulary, language, entries):
    names = {"suite": suite, "vocabulary": vocabulary, "language": language}
    return names | {"size": 8_000_000, "entries": entries}


@pytest.fixture
def report(tmp_path):
    def run(cells, *options):
        path = tmp_path / "results.json"
        path.write_text(json.dumps({"machine": "M", "versions": [], "repeats": 3, "cells": cells}))
        return python("-m", "benchmarks", "--report", path, *options)

    return run


def mixed(vocabulary, **peers):
    return cell("mixed", vocabulary, "ntrex", {"isotok": {"first": [0.9, 0.1, 0.08]}} | peers)


def test_ratios_use_medians_and_the_best_peer_of_each_cell(report):
    cells = [
        mixed("qwen3", fastokens={"first": [0.2]}, tokie={"first": [0.4]}),
        mixed("gemma3", fastokens={"problem": "cannot load"}, tokie={"first": [0.8]}),
    ]
    printed = report(cells).stdout
    assert "| gemma3 | ntrex | 80 | cannot load | 10.0 | 8.00x |" in printed
    assert "| 2.00x (qwen3, ntrex) | 4.00x | yes |" in printed


def test_a_wrong_peer_is_marked_and_still_counts(report):
    peers = {"fastokens": {"first": [0.1], "wrong": 0.25}, "tokie": {"first": [0.4]}}
    printed = report([mixed("qwen3", **peers)]).stdout
    assert "| 80 | 80 †25% | 20 | 1.00x | 4.00x |" in printed
    assert "**no**: 1 of 1 cells fall short" in printed


def test_a_target_does_not_hold_on_some_of_its_cells(report):
    printed = report([mixed("qwen3", tokie={"first": [0.4]})]).stdout
    assert "so far: 1 of 2 cells measured" in printed


def test_wrong_ids_of_ours_earn_no_ratio_and_fail_the_run(report):
    run = report([mixed("qwen3", isotok={"first": [0.1], "wrong": 0.01}, tokie={"first": [1]})])
    assert run.returncode == 1
    assert "10.00x" not in run.stdout
    assert "isotok failed or was wrong" in run.stdout


def test_growing_memory_and_quadratic_runs_miss_their_targets(report):
    rival = {"tokenizers-1.0": {"problem": "timed out"}}
    cells = [
        cell("memory", "qwen3", "words", {"isotok": {"resident": list(range(100, 110))}}),
        cell("runs-1mb", "qwen3", "han", {"isotok": {"first": [0.01]}}),
        cell("runs-10mb", "qwen3", "han", {"isotok": {"first": [1]}} | rival),
    ]
    printed = report(cells).stdout
    assert "| 8.00 MB (qwen3, words) | – | **no**" in printed
    assert "| 100.00x (qwen3, han) | – | **no**" in printed
    assert "| 5.00x (qwen3, han) | 5.00x | so far" in printed


def test_the_chart_draws_bars_to_scale(report, tmp_path):
    seconds = {"isotok": 0.1, "tokie": 0.2, "tokenizers-0.23": 1}
    entries = {library: {"first": [time]} for library, time in seconds.items()}
    report([cell("batch-scripts", "qwen3", "zh", entries)], "--chart", tmp_path / "chart.svg")
    bars = ElementTree.parse(tmp_path / "chart.svg").findall("{*}rect")[-3:]
    assert [float(bar.get("width")) for bar in bars] == [150, 75, 15]


def test_the_memory_text_never_repeats_a_word():
    program = "from benchmarks.words import megabyte as m; print(*m(0), *m(1), *m(99))"
    text = python("-c", program).stdout
    words = text.split()
    assert len(text) == pytest.approx(3_000_000, rel=0.02)
    assert len(set(words)) == len(words)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--languages", "xx"], "no 'xx'; choose from en"),
        (["--suites", "mixed", "--languages", "th"], "no suite has a cell"),
        (["--repeats", "0"], "at least 1"),
        (["--report", "pyproject.toml"], "pyproject.toml is not a results file"),
    ],
)
def test_bad_options_get_a_plain_message(options, message):
    run = python("-m", "benchmarks", *options)
    assert run.returncode != 0
    assert message in run.stderr
    assert "Traceback" not in run.stderr


@pytest.mark.parametrize(
    ("small", "large", "verdict"),
    [(5, 50, "True"), (5, 50_000, "False"), (5, "inf", "False"), ("inf", 50, "False")],
)
def test_scaling_fails_where_a_run_of_either_size_dies(small, large, verdict):
    figures = ", ".join(f"dict(seconds=1, megabytes=float('{size}'))" for size in (small, large))
    program = f"from benchmarks.scaling import grows_linearly; print(grows_linearly({figures}))"
    assert python("-c", program).stdout.strip() == verdict


def test_every_public_method_and_command_is_timed():
    program = """
from benchmarks.breadth import all_cases
from isotok import Tokenizer
from isotok.cli import COMMANDS

titles = {case.name for case in all_cases()}
timed = [getattr(Tokenizer, t[4:].partition(",")[0]) for t in titles if t.startswith("tok.")]
for name in dir(Tokenizer):
    method = getattr(Tokenizer, name)
    if (name == "__call__" or name[0] != "_") and callable(method) and method not in timed:
        print(name)
print(*set(COMMANDS) - {t.split()[1] for t in titles if t.startswith("isotok ")})
"""
    run = python("-c", program)
    assert run.returncode == 0, run.stderr
    assert run.stdout.split() == [], "Add these to benchmarks/breadth_cases.py."


def test_calls_are_judged_against_the_best_peer_and_wrong_results_miss():
    program = """
from benchmarks.calls import CALLS, markdown
from benchmarks.results import Cell, Entry

def row(language, seconds, wrong=0):
    entries = {"isotok": Entry([seconds], wrong=wrong), "tokie": Entry([0.1])}
    return CALLS[0], Cell("", "qwen3", language, 0, entries | {"fastokens": Entry([1])})

print(markdown([row("en", 0.04), row("hi", 0.08), row("zh", 0.01, wrong=1)]))
"""
    table, _, missed = python("-c", program).stdout.partition("Targets missed:")
    assert "| Start-up | qwen3 | en | 40 ms | tokie: 100 ms | 2.50x | 2x |" in table
    assert missed.strip().splitlines() == [
        "- Start-up (qwen3, hi): 1.25x, not 2x",
        "- Start-up (qwen3, zh): –, not 2x",
    ]


@pytest.mark.parametrize("module", ["benchmarks.calls", "benchmarks.breadth"])
def test_a_pattern_that_matches_nothing_lists_the_rows(module):
    run = python("-m", module, "--only", "no such row")
    assert run.returncode == 2
    assert "encode_chat" in run.stderr
