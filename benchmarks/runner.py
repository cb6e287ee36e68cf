"""Measures one cell: the reference's answer first, then the libraries in turn."""

import hashlib
import json
import os
import subprocess
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import inputs, kernels
from benchmarks.environments import cache_folder, last_cores, run_pinned, start_pinned
from benchmarks.libraries import (
    OURS,
    OURS_ON_ONE_THREAD,
    PEERS,
    REFERENCE,
    applies,
    interpreter,
)
from benchmarks.results import CANNOT_LOAD, TIMED_OUT, Cell, Entry
from benchmarks.suites import Suite
from benchmarks.targets import NEED_THE_REFERENCE
from benchmarks.turns import Outcome, outcome_of, recorded, share_wrong, take_turns

SLOW_PEER_STRIDE = 4
# Wider than the factor within a run, since the two runs may have met different noise.
EARLIER_CONTENDER_FACTOR = 1.5


def warm_cache(source: Path) -> None:
    run_pinned(interpreter(OURS), "benchmarks.startup", [OURS, str(source), "x"])


class Batch(NamedTuple):
    file: Path
    sizes: list[int]
    """Each text's bytes of UTF-8."""


@cache
def stored_batches(texts_of: Callable[[str], list[str]], language: str, work: str) -> list[Batch]:
    texts = texts_of(language)
    batches = inputs.in_batches(texts) if work == "steady" else [texts]
    return [Batch(inputs.store(batch), [len(text.encode()) for text in batch]) for batch in batches]


@cache
def reference_key(vocabulary: str, reference: str) -> str:
    content = inputs.vocabulary_file(vocabulary).read_bytes()
    return hashlib.sha256(content + PEERS[reference].requirement.encode()).hexdigest()[:20]


class Task:
    """The work of one cell, ready to be handed to any library."""

    def __init__(self, suite: Suite, vocabulary: str, language: str, clock: str) -> None:
        self.suite, self.vocabulary, self.clock = suite, vocabulary, clock
        self.decodes = suite.work.startswith("decode")
        batches = stored_batches(suite.texts, language, suite.work)
        self.files = [batch.file for batch in batches]
        timed = batches[1:] if suite.work == "steady" else batches
        self.sizes = [size for batch in timed for size in batch.sizes]
        self.expected = self.reference_answers()

    def reference_answers(self) -> list[int]:
        """In decoding, the reference's ids also take the place of the texts."""
        texts = self.files[0].name if len(self.files) == 1 else inputs.store(self.files).name
        key = reference_key(self.vocabulary, self.suite.reference)
        stem = cache_folder("reference") / f"{key}-{texts}"

        def ask(work: str, **changes: Any) -> Outcome:
            settings = {"work": work, "threads": 2, "cap_seconds": 0} | changes
            return self.start(self.suite.reference, 0, **settings)()

        if not self.decodes:
            work = "steady" if self.suite.work == "steady" else "batch"
            return recorded(stem.with_suffix(".encoded"), lambda: ask(work)["checksums"][0])
        ids = stem.with_suffix(".ids")
        if not ids.exists():
            ask("save_ids", output=str(ids))
        self.files = [ids]
        return recorded(stem.with_suffix(".decoded"), lambda: ask("decode_lists")["checksums"][0])

    def start(self, library: str, core: int, **changes: Any) -> Callable[[], Outcome]:
        """Return when the worker has loaded. It then sleeps until its standard input closes."""
        job: dict[str, Any] = {
            "library": library,
            "kernels": None,
            "vocabulary": str(inputs.file_for(library, self.vocabulary)),
            "inputs": list(map(str, self.files)),
            "work": self.suite.work,
            "threads": self.suite.threads,
            "stride": 1,
            "warm_pass": False,
            "cap_seconds": self.suite.cap_seconds,
            "clock": self.clock,
        } | changes
        cores = last_cores(job["threads"])
        # A library sizes its pools by the cores that it sees as it loads.
        loading = [core] if job["threads"] == 1 else cores
        worker = start_pinned(interpreter(library), "benchmarks.worker", [json.dumps(job)], loading)
        assert worker.stdout
        printed = []
        for line in worker.stdout:
            printed.append(line)
            if line == "ready\n":
                break

        def finish() -> Outcome:
            with suppress(FileNotFoundError, ProcessLookupError):
                for thread in Path(f"/proc/{worker.pid}/task").iterdir():
                    os.sched_setaffinity(int(thread.name), cores)
            text = "".join(printed) + worker.communicate()[0]
            return outcome_of(subprocess.CompletedProcess([], worker.returncode, text, text))

        return finish

    def prepare(self, library: str, core: int) -> Callable[[], Outcome]:
        # A slow peer is given every n-th text. In decoding, none is slow enough for that.
        slow = library in PEERS and PEERS[library].slow and not self.decodes
        stride = SLOW_PEER_STRIDE if slow else 1
        changes: dict[str, Any] = {"stride": stride, "warm_pass": self.suite.warm_pass and not slow}
        if library == OURS_ON_ONE_THREAD:
            changes["threads"] = 1
        elif library not in (OURS, *PEERS):
            changes["kernels"] = library.removeprefix(f"{OURS}-")
        finish = self.start(library if library in PEERS else OURS, core, **changes)

        def measure() -> Outcome:
            """The output that is checked is the output that was timed."""
            outcome = finish()
            expected = self.expected[::stride]
            outcome["wrong"] = max(share_wrong(each, expected) for each in outcome["checksums"])
            if slow:
                outcome["first"] *= sum(self.sizes) / sum(self.sizes[::stride])
            return outcome

        return measure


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


def outclassed(saved: list[Cell], cell: Cell, suite: Suite, library: str) -> bool:
    """Whether saved runs show that this peer decides nothing here. Its version is pinned."""
    named = suite.rival, REFERENCE if suite.name in NEED_THE_REFERENCE else None
    if library not in PEERS or library in named:
        return False
    same = [other for other in saved if other.place == cell.place and library in other.entries]
    return bool(same) and not any(c.contends(library, EARLIER_CONTENDER_FACTOR) for c in same)


def measure(
    suite: Suite,
    vocabulary: str,
    language: str,
    *,
    libraries: Collection[str],
    repeats: int,
    clock: str,
    earlier: list[Cell],
    saved: list[Cell],
) -> Cell:
    task = Task(suite, vocabulary, language, clock)
    cell = Cell(suite.name, vocabulary, language, sum(task.sizes))
    sets = [f"{OURS}-{name}" for name in kernels.other_sets()] if suite.kernel_sets else []
    for library in OURS, *sets, *suite.libraries[1:]:
        chosen = (library if library in PEERS else OURS) in libraries
        if chosen and applies(library, vocabulary) and not outclassed(saved, cell, suite, library):
            cell.entries[library] = known_problem(earlier, cell, library)
    # Here and not in a worker's thread, where two might make the same file.
    for library in cell.entries:
        interpreter(library)
        inputs.file_for(library, vocabulary)
    if OURS in cell.entries and all(other.vocabulary != vocabulary for other in earlier):
        warm_cache(inputs.vocabulary_file(vocabulary))
    # Memory does not vary.
    take_turns(cell, 1 if suite.work == "memory" else repeats, task.prepare, suite.rival)
    return cell
