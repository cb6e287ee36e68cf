"""Measures one cell: the reference's answer first, then the libraries in turn, round by round."""

import hashlib
import json
import signal
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from benchmarks import inputs
from benchmarks.environments import cache_folder, run_pinned
from benchmarks.libraries import (
    OURS,
    OURS_ON_ONE_THREAD,
    PEERS,
    applies,
    interpreter,
)
from benchmarks.results import CANNOT_LOAD, FAILED, TIMED_OUT, Cell, Entry
from benchmarks.suites import Suite

# A peer that takes over this many times as long as the best one is not run again.
CONTENDER_FACTOR = 1.3
SLOW_PEER_STRIDE = 4


class NoOutcome(Exception):
    """A library gave no result. The arguments are the kind of problem and its detail."""


def outcome_of(process: CompletedProcess[str]) -> dict[str, Any]:
    printed = process.stdout.splitlines()
    if process.returncode == 0:
        return dict(json.loads(printed[-1]))
    if process.returncode == -signal.SIGALRM:
        raise NoOutcome(TIMED_OUT, "")
    last_words = process.stderr.strip().splitlines() or [f"exit status {process.returncode}"]
    # Some libraries append a Rust backtrace to their message.
    message = next((line for line in reversed(last_words) if "Error: " in line), last_words[-1])
    raise NoOutcome(FAILED if "loaded" in printed else CANNOT_LOAD, message[:200])


def warm_cache(source: Path) -> None:
    run_pinned(interpreter(OURS), "benchmarks.startup", [OURS, str(source), "x"])


def share_wrong(checksums: list[int], expected: list[int]) -> float:
    wrong = sum(theirs != right for theirs, right in zip_longest(checksums, expected))
    return wrong / len(expected)


@dataclass
class Task:
    """The work of one cell, ready to be handed to any library."""

    suite: Suite
    vocabulary: str
    texts: list[str]

    def __post_init__(self) -> None:
        self.input = inputs.store(self.texts)
        self.decodes = self.suite.work.startswith("decode")
        vocabulary = inputs.vocabulary_file(self.vocabulary).read_bytes()
        version = PEERS[self.suite.reference].requirement.encode()
        digest = hashlib.sha256(vocabulary + version).hexdigest()
        stem = cache_folder("reference") / f"{digest[:20]}-{self.input.name}"
        self.checksum_file = stem.with_suffix(".decoded" if self.decodes else ".encoded")
        if self.decodes:
            self.input = self.reference_ids(stem.with_suffix(".ids"))

    def reference_ids(self, path: Path) -> Path:
        if not path.exists():
            self.run_worker(self.suite.reference, work="save_ids", threads=2, output=str(path))
        return path

    def run_worker(self, library: str, **changes: Any) -> dict[str, Any]:
        job: dict[str, Any] = {
            "library": library,
            "vocabulary": str(inputs.file_for(library, self.vocabulary)),
            "input": str(self.input),
            "work": self.suite.work,
            "threads": self.suite.threads,
            "stride": 1,
            "warm_pass": False,
            "cap_seconds": self.suite.cap_seconds,
        } | changes
        python, arguments = interpreter(library), [json.dumps(job)]
        return outcome_of(run_pinned(python, "benchmarks.worker", arguments, cores=job["threads"]))

    def stride(self, library: str) -> int:
        """The library is given every n-th text. In decoding, no peer is slow enough for that."""
        slow = library in PEERS and PEERS[library].slow
        return SLOW_PEER_STRIDE if slow and not self.decodes else 1

    def run(self, library: str) -> dict[str, Any]:
        if library == OURS_ON_ONE_THREAD:
            return self.run_worker(OURS, threads=1)
        if library == OURS and self.suite.work == "memory":
            warm_cache(inputs.vocabulary_file(self.vocabulary))
        stride = self.stride(library)
        warm_pass = self.suite.warm_pass and stride == 1
        return self.run_worker(library, stride=stride, warm_pass=warm_pass)

    def expected(self) -> list[int]:
        if not self.checksum_file.exists():
            work = "decode_lists" if self.decodes else "batch"
            outcome = self.run_worker(self.suite.reference, work=work, threads=2, cap_seconds=0)
            self.checksum_file.write_text(json.dumps(outcome["checksums"][0]))
        return list(json.loads(self.checksum_file.read_bytes()))


def size_of(texts: list[str]) -> int:
    return sum(len(text.encode()) for text in texts)


def sample(task: Task, library: str, entry: Entry) -> None:
    """Add one repeat to `entry`. The output that is checked is the output that was timed."""
    stride = task.stride(library)
    expected = task.expected()[::stride]
    try:
        outcome = task.run(library)
    except NoOutcome as error:
        entry.problem, entry.detail = error.args
        return
    for checksums in outcome["checksums"]:
        entry.wrong = max(entry.wrong, share_wrong(checksums, expected))
    entry.resident = outcome.get("resident", [])
    to_whole = size_of(task.texts) / size_of(task.texts[::stride]) if stride > 1 else 1
    for measure, seconds in (("first", entry.first), ("warm", entry.warm)):
        if measure in outcome:
            seconds.append(outcome[measure] * to_whole)


def worth_repeating(cell: Cell, library: str, rival: str | None) -> bool:
    """Only the figures that can decide a ratio are repeated."""
    cost = cell.cost(library)
    if cost is None:
        return False
    if library in (OURS, rival):
        return True
    if rival:
        return False
    leaders = (cell.best_peer(), cell.best_peer(exact=True))
    best = cell.cost(leaders[0] or library) or cost
    return library in leaders or cost <= CONTENDER_FACTOR * best


def take_turns(
    cell: Cell, repeats: int, add_repeat: Callable[[str, Entry], None], rival: str | None = None
) -> None:
    turn = [library for library, entry in cell.entries.items() if not entry.problem]
    for _ in range(repeats):
        for library in turn:
            add_repeat(library, cell.entries[library])
        turn = [library for library in turn if worth_repeating(cell, library, rival)]
        # No library always runs after the same one.
        turn.reverse()


def known_problem(earlier: list[Cell], cell: Cell, library: str) -> Entry:
    """An empty entry, unless an earlier cell shows that running the library is pointless."""
    for other in earlier:
        entry = other.entries.get(library)
        if entry is None or other.vocabulary != cell.vocabulary:
            continue
        shorter_run = other.suite == "runs-1mb" and other.language == cell.language
        if entry.problem == CANNOT_LOAD or (entry.problem == TIMED_OUT and shorter_run):
            return Entry(problem=entry.problem, detail=entry.detail)
    return Entry()


def measure(
    suite: Suite,
    vocabulary: str,
    language: str,
    *,
    libraries: Collection[str],
    repeats: int,
    earlier: list[Cell],
) -> Cell:
    task = Task(suite, vocabulary, suite.texts(language))
    cell = Cell(suite.name, vocabulary, language, size_of(task.texts))
    for library in suite.libraries:
        chosen = (library if library in PEERS else OURS) in libraries
        if chosen and applies(library, vocabulary):
            cell.entries[library] = known_problem(earlier, cell, library)
    # Memory does not vary.
    take_turns(cell, 1 if suite.work == "memory" else repeats, partial(sample, task), suite.rival)
    return cell
