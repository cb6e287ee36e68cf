"""Results as Markdown."""

from collections.abc import Callable, Iterable
from statistics import geometric_mean

from benchmarks.libraries import REFERENCE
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
    if entry.resident:
        text = number(cost)
    else:
        text = number(cost * 1000 if shows_time(suite) else cell.speed(library, measure))
    return f"{text} †{100 * entry.wrong:.3g}%" if entry.wrong else text


def comparisons(
    suite: Suite, cells: list[Cell], measure: str
) -> dict[str, Callable[[Cell], str | None]]:
    """The ratio columns: each one's heading, and whom it compares isotok with in a cell."""
    columns: dict[str, Callable[[Cell], str | None]] = {}
    if suite.rival:
        columns[f"to {suite.rival}"] = lambda _: suite.rival
    columns["to best peer"] = lambda cell: cell.best_peer(measure)
    if any(cell.best_peer(measure) != cell.best_peer(measure, exact=True) for cell in cells):
        columns["to best exact"] = lambda cell: cell.best_peer(measure, exact=True)
    if any(cell.cost(REFERENCE, measure) for cell in cells):
        columns[f"to {REFERENCE}"] = lambda _: REFERENCE
    return columns


def mean(ratios: Iterable[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio]
    return geometric_mean(known) if known else None


def suite_table(suite: Suite, cells: list[Cell], measure: str) -> str:
    libraries = [name for name in suite.libraries if any(name in cell.entries for cell in cells)]
    columns = comparisons(suite, cells, measure)
    ratios = [[cell.ratio(whom(cell), measure) for whom in columns.values()] for cell in cells]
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


def suite_sections(suite: Suite, cells: list[Cell]) -> list[str]:
    unit = "MB" if suite.work == "memory" else "ms" if shows_time(suite) else "MB/s"
    which = ", first pass" if suite.warm_pass else ""
    sections = [f"### {suite.title}{which} ({unit})", suite_table(suite, cells, "first")]
    if suite.warm_pass:
        sections += [f"### {suite.title}, warm pass ({unit})", suite_table(suite, cells, "warm")]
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
