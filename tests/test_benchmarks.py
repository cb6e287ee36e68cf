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


def test_the_warm_pass_and_each_kernel_set_meet_their_own_best_peer(report):
    entries = {
        "isotok": {"first": [0.1], "warm": [0.1]},
        "isotok-avx2": {"first": [0.2], "warm": [0.2]},
        "snaptokens": {"first": [0.3], "warm": [0.3]},
        "gigatoken": {"first": [0.4], "warm": [0.11]},
    }
    printed = report([cell("batch-english", "gpt2", "en", entries)]).stdout
    assert "| to best peer | isotok-avx2 to best peer |" in printed
    assert "| gpt2 | en | 80 | 40 | 27 | 20 | 3.00x | 1.50x |" in printed
    assert "| at least 1.2x | 1.10x (gpt2, en) | 1.10x | **no**" in printed


def test_english_lines_have_a_target_of_their_own(report):
    entries = {"isotok": {"first": [0.1]}, "tokie": {"first": [0.18]}}
    printed = report([cell("lines", "qwen3", text, entries) for text in ("hi", "en")]).stdout
    assert "| at least 2x | 1.80x (qwen3, en) | 1.80x | **no**: 1 of 1 cells" in printed


def test_steady_threads_report_what_a_thread_gains_and_holds(report):
    entries = {
        "isotok": {"first": [0.5], "megabytes": [130]},
        "isotok-1-thread": {"first": [0.9], "megabytes": [100]},
    }
    printed = report([cell("threads-steady", "qwen3", "th", entries)]).stdout
    assert "| qwen3 | th | 100 | 130 | 30 |" in printed
    assert "| at least 1.85x | 1.80x (qwen3, th) | 1.80x | **no**" in printed


def test_a_saved_run_leaves_out_only_the_peers_that_decide_nothing():
    program = """
from benchmarks.results import Cell, Entry
from benchmarks.runner import outclassed
from benchmarks.suites import SUITES

saved = Cell("batch-english", "gpt2", "en", 0, {
    "isotok": Entry([9], [9]),
    "fastokens": Entry([1], [1], wrong=0.1),
    "gigatoken": Entry([5], [1.2]),
    "tokenizers-1.0": Entry([3], [3]),
    "tokie": Entry([4], [4]),
    "tiktoken": Entry(problem="timed out"),
    "tokenizers-0.23": Entry([50]),
})
suite = SUITES[saved.suite]
for cell in saved, Cell(saved.suite, "gpt2", "code", 0):
    print([name for name in suite.libraries if outclassed([saved], cell, suite, name)])
"""
    assert python("-c", program).stdout.splitlines() == ["['tokie', 'tiktoken']", "[]"]


def test_the_code_corpus_has_each_file_once_and_no_data(tmp_path):
    files = {"a.py": b"a = 1\n", "b.py": b"a = 1\n", "c.h": b"int c;\n", "d.txt": b"prose"}
    for name, content in (files | {"e.js": b"e" * 2000, "f.c": b"\xff\n"}).items():
        (tmp_path / name).write_bytes(content)
    run = python("-m", "benchmarks.code_corpus", tmp_path, "-o", tmp_path / "out")
    assert "These hold 13 bytes of distinct code" in run.stderr
    assert not (tmp_path / "out").exists()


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
