"""The speed and memory that isotok promises, and whether a run bears them out."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks.libraries import OURS, REFERENCE
from benchmarks.results import TIMED_OUT, Cell, Results
from benchmarks.suites import SUITES

# The allocator's own drift is about this large.
FLAT_MEGABYTES = 2

Figure = Callable[[Cell, Results], float | None]


def against_best_peer(cell: Cell, _: Results) -> float | None:
    return cell.ratio(cell.best_peer())


def warm_against_best_peer(cell: Cell, _: Results) -> float | None:
    return cell.ratio(cell.best_peer("warm"), "warm")


def against_reference(cell: Cell, _: Results) -> float | None:
    return cell.ratio(REFERENCE)


def against_rival(cell: Cell, _: Results) -> float | None:
    """A rival that timed out counts as having taken just the cap."""
    suite = SUITES[cell.suite]
    rival, ours = cell.entries.get(suite.rival or ""), cell.cost(OURS)
    if rival and rival.problem == TIMED_OUT and ours and suite.work != "memory":
        return suite.cap_seconds / ours
    return cell.ratio(suite.rival)


def memory_growth(cell: Cell, _: Results) -> float | None:
    resident = cell.entries[OURS].resident if OURS in cell.entries else []
    return max(resident[1:]) - resident[1] if resident else None


def tenfold_time(cell: Cell, results: Results) -> float | None:
    shorter = (other for other in results.of("runs-1mb") if other.language == cell.language)
    short, long = next((other.cost(OURS) for other in shorter), None), cell.cost(OURS)
    return long / short if long and short else None


@dataclass(frozen=True)
class Target:
    title: str
    suites: tuple[str, ...]
    figure: Figure
    bound: float
    mean_bound: float | None = None
    at_most: bool = False
    unit: str = "x"
    language: str | None = None
    """Where the target is for one of the suites' languages."""

    def covers(self, language: str) -> bool:
        return self.language in (None, language)

    def met_by(self, figure: float) -> bool:
        return figure <= self.bound if self.at_most else figure >= self.bound


BYTE_LEVEL = ("batch-english", "batch-scripts")
THREADS = ("threads-batch", "threads-document")
TARGETS = (
    Target("Byte-level BPE, to tokenizers 0.23", BYTE_LEVEL, against_reference, 20),
    Target("English and code, to the best peer", ("batch-english",), against_best_peer, 2, 2.5),
    Target("Steady, to the best peer", ("steady",), against_best_peer, 1.7, 2),
    Target("Other scripts, to the best peer", ("batch-scripts",), against_best_peer, 3, 5),
    Target("Other families, to the best peer", ("batch-families",), against_best_peer, 3, 7),
    Target("Warm byte-level BPE, to the best peer", BYTE_LEVEL, warm_against_best_peer, 1.2),
    Target(
        "Other warm passes, to the best peer",
        ("batch-families", "mixed", "lines"),
        warm_against_best_peer,
        1.2,
    ),
    Target("Mixed languages, to the best peer", ("mixed",), against_best_peer, 1.5),
    Target("One call per line, to the best peer", ("lines",), against_best_peer, 1.5),
    Target("The same in English", ("lines",), against_best_peer, 2, language="en"),
    Target("Decoding, to the best peer", ("decode-lists", "decode-arrays"), against_best_peer, 1.2),
    Target("Two threads to one, first pass", THREADS, against_rival, 1.7),
    Target("Two threads to one, steady", ("threads-steady",), against_rival, 1.85),
    Target("Memory, tokenizers 1.0's to ours", ("memory",), against_rival, 1),
    Target(
        "Memory growth after the first 20 MB",
        ("memory",),
        memory_growth,
        FLAT_MEGABYTES,
        at_most=True,
        unit=" MB",
    ),
    Target("10 MB runs, to tokenizers 1.0", ("runs-10mb",), against_rival, 1),
    Target("10 MB runs, time to that of 1 MB", ("runs-10mb",), tenfold_time, 13, at_most=True),
)
NEED_THE_REFERENCE = {
    suite for target in TARGETS if target.figure is against_reference for suite in target.suites
}


@dataclass(frozen=True)
class Verdict:
    text: str
    worst: tuple[float, Cell] | None = None
    mean: float | None = None


def judge(target: Target, results: Results) -> Verdict:
    cells = [cell for cell in results.of(*target.suites) if target.covers(cell.language)]
    if any(cell.ours_failed for cell in cells):
        return Verdict("**no**: isotok failed or was wrong")
    pairs = ((target.figure(cell, results), cell) for cell in cells)
    figures = [(figure, cell) for figure, cell in pairs if figure is not None]
    if not figures:
        return Verdict("not measured")
    worst = (max if target.at_most else min)(figures, key=lambda pair: pair[0])
    mean = None if target.at_most else geometric_mean(figure for figure, _ in figures)
    missed = sum(not target.met_by(figure) for figure, _ in figures)
    total = sum(target.covers(text) for name in target.suites for _, text in SUITES[name].cells)
    if missed:
        text = f"**no**: {missed} of {len(figures)} cells fall short"
    elif mean and target.mean_bound and mean < target.mean_bound:
        text = "**no**: the mean falls short"
    elif len(figures) < total:
        text = f"so far: {len(figures)} of {total} cells measured"
    else:
        text = "yes"
    return Verdict(text, worst, mean)
