"""Time every public call and command beside `encode_batch` on the same text, worst gap first.

It finds what is slow. It checks no result, and repeats nothing.
"""

import argparse
import gc
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks import inputs
from benchmarks.breadth_cases import BASELINE, CASES, COMMANDS, FORMS, VOCABULARY, Tools
from benchmarks.environments import describe_machine, last_cores, pinned_environment
from benchmarks.options import matching, with_plain_errors
from benchmarks.report import NONE, duration, number, table, times

LANGUAGES = "en", "hi", "zh"
SIZES = {"small": 200, "large": 1_000_000}
"""Bytes of UTF-8."""
SMALL_TEXTS, SMALL_SECONDS = 300, 0.05
LIMIT_SECONDS = 5
# The peak that `wait4` reports starts at the parent's size, so a command reports its own.
PEAK = """import atexit, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
"""
COMMAND_LINE = "from isotok.cli import main; main()"
BARE_PROCESS = """import isotok
isotok.load(sys.argv[1]).encode_batch([open(sys.argv[2], encoding="utf-8").read()])"""


class Case(NamedTuple):
    name: str
    form: str
    language: str = ""
    size: str = ""

    def __str__(self) -> str:
        return f"{self.name} {self.language} {self.size}".strip()

    @property
    def is_command(self) -> bool:
        return self.name.startswith("isotok ")


class Figures(NamedTuple):
    seconds: float = 0
    megabytes: float | None = None
    problem: str = ""


OVER_THE_LIMIT = Figures(LIMIT_SECONDS, problem=f"over {LIMIT_SECONDS} s")
FAILED = Figures(problem="failed")


def all_cases() -> list[Case]:
    named = [(name, form) for form, cases in CASES.items() for name in cases]
    named += [(f"isotok {name}", form) for name, (form, _) in COMMANDS.items()]
    return [
        Case(name, form, *cell)
        for name, form in named
        for cell in ([()] if form == "nothing" else product(LANGUAGES, SIZES))
    ]


@cache
def corpus(language: str) -> bytes:
    return inputs.whole(language)[0].encode()


def texts(case: Case) -> Iterator[str]:
    """A text to warm up with, then those that are timed."""
    content, size = corpus(case.language or "en"), SIZES[case.size or "small"]
    yield content[-SIZES["small"] :].decode(errors="ignore")
    for start in range(0, size * (SMALL_TEXTS if case.size == "small" else 1), size):
        yield content[start : start + size].decode(errors="ignore")


def in_fork(work: Callable[[], float]) -> Figures:
    """So that no case finds its text in a cache, and one that takes too long can be stopped."""
    context = multiprocessing.get_context("fork")
    seconds = context.RawValue("d")
    process = context.Process(target=lambda: setattr(seconds, "value", work()))
    process.start()
    process.join()
    if process.exitcode == -signal.SIGALRM:
        return OVER_THE_LIMIT
    return FAILED if process.exitcode else Figures(seconds.value)


@cache
def time_call(tools: Tools, case: Case) -> Figures:
    call, form = CASES[case.form][case.name], FORMS[case.form]
    warm_up, *timed = texts(case)
    if case.size and case.name not in tools.warmed_up:
        # Lazy imports and tables are paid for once, here, and not in every fork.
        call(tools, form(tools, warm_up))
        tools.warmed_up.add(case.name)
        gc.freeze()

    def work() -> float:
        spent: list[float] = []
        began = time.process_time()
        for text in timed:
            argument = form(tools, text)
            # With no handler the signal ends the process, even in the middle of native code.
            # A timer on CPU time would make `process_time` as coarse as the kernel's tick.
            signal.alarm(LIMIT_SECONDS)
            start = time.process_time()
            call(tools, argument)
            spent.append(time.process_time() - start)
            signal.alarm(0)
            if time.process_time() - began > SMALL_SECONDS:
                break
        return median(spent)

    return in_fork(work)


def time_process(program: str, *arguments: object) -> Figures:
    command = [sys.executable, "-c", PEAK + program, *map(str, arguments)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process = subprocess.run(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=lambda: signal.alarm(LIMIT_SECONDS),
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if process.returncode == -signal.SIGALRM:
        return OVER_THE_LIMIT
    messages, _, status = process.stderr.rpartition("Name:")
    if process.returncode:
        print(messages, file=sys.stderr)
        return FAILED
    kilobytes = int(status.partition("VmHWM:")[2].split()[0])
    return Figures(sum(after[:2]) - sum(before[:2]), kilobytes * 1024 / 1e6)


def input_of(tools: Tools, case: Case) -> Any:
    return FORMS[case.form](tools, list(texts(case))[1])


def time_command(tools: Tools, case: Case) -> Figures:
    name = case.name.removeprefix("isotok ")
    values = {"tokenizer": tools.folder, "input": input_of(tools, case), "out": tools.new_folder()}
    arguments = (word.format(**values) for word in COMMANDS[name][1].split())
    return time_process(COMMAND_LINE, *name.split(), *arguments)


@cache
def time_bare_process(tools: Tools, language: str, size: str) -> Figures:
    file = input_of(tools, Case("", "file", language, size))
    return time_process(BARE_PROCESS, tools.folder, file)


def measure(tools: Tools, case: Case) -> tuple[Figures, Figures]:
    """The case's figures, and its baseline's."""
    if case.is_command:
        return time_command(tools, case), time_bare_process(tools, case.language, case.size)
    baseline = case._replace(name=BASELINE, form="documents")
    return time_call(tools, case), time_call(tools, baseline) if case.size else Figures()


def gap(figures: Figures, baseline: Figures) -> float:
    return figures.seconds / baseline.seconds if baseline.seconds else 0


def shown(figures: Figures, baseline: Figures) -> str:
    text = figures.problem or duration(figures.seconds)
    if ratio := gap(figures, baseline):
        text += f", {times(ratio)}"
    return text + (f", {number(figures.megabytes)} MB" if figures.megabytes else "")


def section(measured: dict[Case, tuple[Figures, Figures]], baseline_title: str = "") -> str:
    """A row for each name, and a column for each text."""
    worst_first = sorted(measured, key=lambda case: (-gap(*measured[case]), -measured[case][0][0]))
    columns = sorted({case[2:] for case in measured}, key=lambda text: text[::-1])
    rows: dict[str, dict[tuple[str, ...], str]] = {}
    if baseline_title:
        rows[baseline_title] = {c[2:]: shown(pair[1], Figures()) for c, pair in measured.items()}
    for case in worst_first:
        rows.setdefault(f"`{case.name}`", {})[case[2:]] = shown(*measured[case])
    body = ([name, *(row.get(column, NONE) for column in columns)] for name, row in rows.items())
    return table(["", *(" ".join(column).strip() or "No text" for column in columns)], body)


def markdown(measured: dict[Case, tuple[Figures, Figures]]) -> Iterator[str]:
    kinds: list[tuple[str, str, Callable[[Case], object]]] = [
        ("Calls", "`encode_batch`", lambda case: case.size and not case.is_command),
        ("Calls that take no text", "", lambda case: not case.size and not case.is_command),
        ("Commands, with peak memory", "Import, load, `encode_batch`", lambda c: c.is_command),
    ]
    for title, baseline_title, belongs in kinds:
        if chosen := {case: pair for case, pair in measured.items() if belongs(case)}:
            yield f"### {title}\n\n{section(chosen, baseline_title)}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.breadth", description=__doc__)
    only = "a regular expression for 'name text size', such as 'chat.* hi large' or '^isotok '"
    parser.add_argument("--only", default="", metavar="PATTERN", help=only)
    cases = matching(parser, parser.parse_args().only, all_cases())
    print(f"{describe_machine()}. {VOCABULARY}. CPU time, and its ratio to the first row.\n")
    environment = pinned_environment(1)
    os.environ.clear()
    os.environ.update(environment)
    os.sched_setaffinity(0, last_cores(1))
    measured = {}
    with tempfile.TemporaryDirectory() as scratch:
        tools = Tools(Path(scratch))
        tools.tok.encode("This load fills the cache.")
        for case in cases:
            measured[case] = measure(tools, case)
            print(f"{case}: {shown(*measured[case])}", file=sys.stderr)
    print(*markdown(measured), sep="\n\n")
    if any(FAILED in pair for pair in measured.values()):
        sys.exit("At least one case failed; its error is above.")


if __name__ == "__main__":
    with_plain_errors(main)
