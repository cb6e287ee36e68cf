"""Raw results, their file, and the ratios that follow from them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.libraries import OURS, PEERS

CANNOT_LOAD = "cannot load"
FAILED = "failed"
TIMED_OUT = "timed out"


@dataclass
class Entry:
    """One library in one cell."""

    first: list[float] = field(default_factory=list)
    warm: list[float] = field(default_factory=list)
    """Like `first`, the seconds of each repeat."""
    megabytes: list[float] = field(default_factory=list)
    """The resident size at the end of each steady repeat."""
    resident: list[float] = field(default_factory=list)
    """Megabytes after each tenth of the memory suite."""
    wrong: float = 0
    """The share of texts whose result differs from the reference's, in the worst pass."""
    problem: str | None = None
    detail: str = ""


@dataclass
class Cell:
    suite: str
    vocabulary: str
    language: str
    size: int
    """Bytes of UTF-8."""
    entries: dict[str, Entry] = field(default_factory=dict)

    @property
    def place(self) -> tuple[str, str, str]:
        return self.suite, self.vocabulary, self.language

    def cost(self, library: str, measure: str = "first") -> float | None:
        """Median seconds, or the last resident size: less is better. None if there is none."""
        entry = self.entries.get(library)
        if entry is None or entry.problem:
            return None
        if entry.resident:
            return entry.resident[-1]
        seconds: list[float] = getattr(entry, measure)
        return median(seconds) if seconds else None

    def speed(self, library: str, measure: str = "first") -> float | None:
        seconds = self.cost(library, measure)
        return self.size / 1e6 / seconds if seconds else None

    def best_peer(self, measure: str = "first", *, exact: bool = False) -> str | None:
        costs = {
            library: cost
            for library, entry in self.entries.items()
            if library in PEERS and not (exact and entry.wrong)
            if (cost := self.cost(library, measure))
        }
        return min(costs, key=costs.__getitem__, default=None)

    def contends(self, peer: str, factor: float) -> bool:
        """Whether it is the best exact peer of either pass, or within `factor` of the best."""
        for measure in "first", "warm":
            cost = self.cost(peer, measure)
            best = self.cost(self.best_peer(measure) or peer, measure)
            leads = peer == self.best_peer(measure, exact=True)
            if cost and best and (leads or cost <= factor * best):
                return True
        return False

    def ratio(self, library: str | None, measure: str = "first", ours: str = OURS) -> float | None:
        """How many times better isotok is. Wrong ids earn it no ratio."""
        cost = self.cost(ours, measure)
        theirs = self.cost(library, measure) if library else None
        return theirs / cost if cost and theirs and not self.ours_failed else None

    @property
    def ours_failed(self) -> bool:
        ours = (entry for library, entry in self.entries.items() if library not in PEERS)
        return any(entry.problem or entry.wrong for entry in ours)


@dataclass
class Results:
    machine: str
    versions: list[str]
    repeats: int
    cells: list[Cell] = field(default_factory=list)

    def of(self, *suites: str) -> list[Cell]:
        return [cell for cell in self.cells if cell.suite in suites]

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")


def read_results(path: Path) -> Results:
    try:
        saved = json.loads(path.read_bytes())
        for cell in saved["cells"]:
            cell["entries"] = {name: Entry(**entry) for name, entry in cell["entries"].items()}
        return Results(**saved | {"cells": [Cell(**cell) for cell in saved["cells"]]})
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a results file of this benchmark: {error!r}") from error
