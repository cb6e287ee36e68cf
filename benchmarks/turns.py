"""Libraries take turns at one cell, round by round, each time in a new process."""

import json
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from pathlib import Path
from queue import SimpleQueue
from subprocess import CompletedProcess
from typing import Any

from benchmarks.environments import last_cores
from benchmarks.kernels import PORTABLE
from benchmarks.libraries import PEERS
from benchmarks.results import CANNOT_LOAD, FAILED, TIMED_OUT, Cell, Entry

# A peer that takes over this many times as long as the best one is not run again.
CONTENDER_FACTOR = 1.3

Outcome = dict[str, Any]
Prepare = Callable[[str, int], Callable[[], Outcome]]
"""Does a library's untimed work on the given core, and returns the timed rest."""


class NoOutcome(Exception):
    """A library gave no result. The arguments are the kind of problem and its detail."""


def outcome_of(process: CompletedProcess[str]) -> Outcome:
    printed = process.stdout.splitlines()
    if process.returncode == 0:
        return dict(json.loads(printed[-1]))
    if process.returncode == -signal.SIGALRM:
        raise NoOutcome(TIMED_OUT, "")
    last_words = process.stderr.strip().splitlines() or [f"exit status {process.returncode}"]
    # Some libraries append a Rust backtrace to their message.
    message = next((line for line in reversed(last_words) if "Error: " in line), last_words[-1])
    raise NoOutcome(FAILED if "loaded" in printed else CANNOT_LOAD, message[:200])


def share_wrong(checksums: list[int], expected: list[int]) -> float:
    wrong = sum(theirs != right for theirs, right in zip_longest(checksums, expected))
    return wrong / len(expected)


def recorded(path: Path, ask_reference: Callable[[], list[int]]) -> list[int]:
    """The reference's checksums, which are kept between runs."""
    if not path.exists():
        path.write_text(json.dumps(ask_reference()))
    return list(json.loads(path.read_bytes()))


def add_repeat(entry: Entry, measure: Callable[[], Outcome]) -> None:
    try:
        outcome = measure()
    except NoOutcome as error:
        entry.problem, entry.detail = error.args
        return
    entry.wrong = max(entry.wrong, outcome["wrong"])
    entry.resident = outcome.get("resident", [])
    for name in outcome.keys() & {"first", "warm", "megabytes"}:
        getattr(entry, name).append(outcome[name])


def worth_repeating(cell: Cell, library: str, rival: str | None) -> bool:
    """Only the figures that can decide a ratio are repeated."""
    if cell.cost(library) is None or library.endswith(PORTABLE):
        return False
    if library not in PEERS or library == rival:
        return True
    return not rival and cell.contends(library, CONTENDER_FACTOR)


def prepare_all(turn: list[str], prepare: Prepare) -> list[Callable[[], Outcome]]:
    """Loading takes longer than the work, so every core loads. Nothing is timed until all have."""
    free: SimpleQueue[int] = SimpleQueue()
    for core in last_cores(len(turn)):
        free.put(core)

    def on_a_free_core(library: str) -> Callable[[], Outcome]:
        core = free.get()
        try:
            return prepare(library, core)
        finally:
            free.put(core)

    with ThreadPoolExecutor(free.qsize()) as pool:
        return list(pool.map(on_a_free_core, turn))


def take_turns(cell: Cell, repeats: int, prepare: Prepare, rival: str | None = None) -> None:
    turn = [library for library, entry in cell.entries.items() if not entry.problem]
    for _ in range(repeats):
        for library, measure in zip(turn, prepare_all(turn, prepare), strict=True):
            add_repeat(cell.entries[library], measure)
        turn = [library for library in turn if worth_repeating(cell, library, rival)]
        # No library always runs after the same one.
        turn.reverse()
