"""Results as Markdown."""

from collections.abc import Callable, Iterable
from functools import partial
from statistics import geometric_mean

from benchmarks.libraries import OURS, PEERS, REFERENCE
from benchmarks.results import TIMED_OUT, Cell, Results
from benchmarks.suites import SUITES, Suite
from benchmarks.targets import TARGETS, Target, judge

NONE = "–"
LEGEND = f"""\
† The output differs from the reference's on that share of the texts. Such a peer still counts as
the best peer, and targets are judged against it; "to best exact" leaves it out. A peer that cannot
load, fails or times out does not count. {NONE} means not run."""


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def number(value: float | None) -> str:
    if value is None:
        return NONE
    return f"{value:.0f}" if value >= 20 else f"{value:.1f}"


def times(ratio: float | None) -> str:
    if ratio is None:
        return NONE
    return f"{ratio:.0f}x" if ratio >= 20 else f"{ratio:.2f}x"


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    value = seconds * scale
    return f"{value:.{0 if value >= 20 else 1 if value >= 3 else 2}f} {unit}"


def shows_time(suite: Suite) -> bool:
    return suite.name.startswith("runs")


def figure(cell: Cell, library: str, measure: str) -> str:
    suite, entry = SUITES[cell.suite], cell.entries.get(library)
    if entry and entry.problem:
        return f"over {suite.cap_seconds} s" if entry.problem == TIMED_OUT else entry.problem
    cost = cell.cost(library, measure)
    if entry is None or cost is None:
        return NONE
    if entry.resident or measure == "megabytes":
        text = number(cost)
    else:
        text = number(cost * 1000 if shows_time(suite) else cell.speed(library, measure))
    return f"{text} †{100 * entry.wrong:.3g}%" if entry.wrong else text


def comparisons(
    suite: Suite, cells: list[Cell], measure: str
) -> dict[str, Callable[[Cell], float | None]]:
    """The ratio columns: each one's heading, and its figure in a cell."""

    def to_best(cell: Cell, *, ours: str = OURS, exact: bool = False) -> float | None:
        return cell.ratio(cell.best_peer(measure, exact=exact), measure, ours)

    columns: dict[str, Callable[[Cell], float | None]] = {}
    if suite.rival:
        columns[f"to {suite.rival}"] = lambda cell: cell.ratio(suite.rival, measure)
    if any(name in PEERS for name in suite.libraries):
        columns["to best peer"] = to_best
    for name in kernel_sets(suite, cells):
        columns[f"{name} to best peer"] = partial(to_best, ours=name)
    if any(cell.best_peer(measure) != cell.best_peer(measure, exact=True) for cell in cells):
        columns["to best exact"] = partial(to_best, exact=True)
    if any(cell.cost(REFERENCE, measure) for cell in cells):
        columns[f"to {REFERENCE}"] = lambda cell: cell.ratio(REFERENCE, measure)
    return columns


def kernel_sets(suite: Suite, cells: list[Cell]) -> list[str]:
    names = (name for cell in cells for name in cell.entries if name not in suite.libraries)
    return list(dict.fromkeys(names))


def mean(ratios: Iterable[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio]
    return geometric_mean(known) if known else None


def suite_table(suite: Suite, cells: list[Cell], measure: str) -> str:
    known = OURS, *kernel_sets(suite, cells), *suite.libraries[1:]
    libraries = [name for name in known if any(name in cell.entries for cell in cells)]
    columns = comparisons(suite, cells, measure)
    ratios = [[ratio(cell) for ratio in columns.values()] for cell in cells]
    rows = [
        [
            cell.vocabulary,
            cell.language,
            *(figure(cell, library, measure) for library in libraries),
            *map(times, row),
        ]
        for cell, row in zip(cells, ratios, strict=True)
    ]
    if len(cells) > 1:
        means = (times(mean(column)) for column in zip(*ratios, strict=True))
        rows.append(["Geometric mean", "", *[""] * len(libraries), *means])
    return table(["Vocabulary", "Text", *libraries, *columns], rows)


def memory_table(cell: Cell) -> str:
    entries = [(library, entry) for library, entry in cell.entries.items() if entry.resident]
    rows = ([library, *map(number, entry.resident)] for library, entry in entries)
    return table(["After", *(f"{10 * tenth} MB" for tenth in range(1, 11))], rows)


def thread_memory_table(suite: Suite, cells: list[Cell]) -> str:
    rows = []
    for cell in cells:
        one, two = (cell.cost(name, "megabytes") for name in (suite.rival or "", OURS))
        added = two - one if one and two else None
        rows.append([cell.vocabulary, cell.language, *map(number, (one, two, added))])
    return table(["Vocabulary", "Text", "One thread", "Two threads", "A thread adds"], rows)


def suite_sections(suite: Suite, cells: list[Cell]) -> list[str]:
    unit = "MB" if suite.work == "memory" else "ms" if shows_time(suite) else "MB/s"
    which = ", first pass" if suite.warm_pass else ""
    sections = [f"### {suite.title}{which} ({unit})", suite_table(suite, cells, "first")]
    if suite.warm_pass:
        sections += [f"### {suite.title}, warm pass ({unit})", suite_table(suite, cells, "warm")]
    if suite.work == "steady":
        sizes = thread_memory_table if suite.rival else partial(suite_table, measure="megabytes")
        sections += [f"### {suite.title}, resident at the end (MB)", sizes(suite, cells)]
    if suite.work == "memory":
        sections += map(memory_table, cells)
    return sections


def target_row(target: Target, results: Results) -> list[str]:
    verdict = judge(target, results)
    goal = f"{'at most' if target.at_most else 'at least'} {target.bound:g}{target.unit}"
    if target.mean_bound:
        goal += f", mean {target.mean_bound:g}x"
    worst = NONE
    if verdict.worst:
        value, cell = verdict.worst
        worst = f"{value:.2f}{target.unit} ({cell.vocabulary}, {cell.language})"
    return [target.title, goal, worst, times(verdict.mean), verdict.text]


def problems(results: Results) -> str:
    lines = (
        f"- {library} on {cell.vocabulary}, {entry.problem}: `{entry.detail.replace('`', '')}`"
        for cell in results.cells
        for library, entry in cell.entries.items()
        if entry.detail
    )
    return "\n".join(dict.fromkeys(lines))


def markdown(results: Results) -> str:
    sections = [
        f"{results.machine}. {', '.join(results.versions)}. Repeats: {results.repeats}.",
        LEGEND,
    ]
    for suite in SUITES.values():
        if cells := results.of(suite.name):
            sections += suite_sections(suite, cells)
    rows = (target_row(target, results) for target in TARGETS if results.of(*target.suites))
    header = ["Target", "Every cell", "Worst cell", "Geometric mean", "Holds"]
    sections += ["### Targets", table(header, rows)]
    if listed := problems(results):
        sections += ["### What did not run", listed]
    return "\n\n".join(sections)
