"""Measure isotok beside its peers. Tables go to standard output, progress to standard error."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks import chart, report
from benchmarks.environments import cache_folder, describe_machine
from benchmarks.libraries import LIBRARIES, PEERS
from benchmarks.options import add_repeats, with_plain_errors
from benchmarks.results import Results, read_results
from benchmarks.runner import measure
from benchmarks.suites import SUITES, Suite

CELLS = [(suite, *cell) for suite in SUITES.values() for cell in suite.cells]


def family(suite: str) -> str:
    """`batch` for `batch-english`: a name that picks several suites at once."""
    return suite.partition("-")[0]


def names_among(known: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"no {unknown[0]!r}; choose from {', '.join(known)}")
        return names

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    filters: dict[str, Iterable[str]] = {
        "--suites": (name for suite in SUITES for name in (family(suite), suite)),
        "--vocabularies": (vocabulary for _, vocabulary, _ in CELLS),
        "--languages": (language for _, _, language in CELLS),
        "--libraries": LIBRARIES,
    }
    for flag, names in filters.items():
        known = list(dict.fromkeys(names))
        choices = f"only these of: {', '.join(known)}"
        parser.add_argument(
            flag, type=names_among(known), default=known, metavar="A,B", help=choices
        )
    add_repeats(parser)
    parser.add_argument(
        "--contenders-from",
        type=Path,
        nargs="+",
        default=[],
        metavar="JSON",
        help="leave a peer out of the cells where these saved runs show it far behind the best",
    )
    parser.add_argument(
        "--clock",
        choices=["wall", "cpu"],
        default="wall",
        help="cpu is steadier on a busy machine, and says nothing of two threads",
    )
    parser.add_argument("--out", type=Path, metavar="JSON", help="default: a file in the cache")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the batch suites")
    parser.add_argument("--report", type=Path, metavar="JSON", help="show a saved run instead")
    arguments = parser.parse_args()
    if not chosen_cells(arguments):
        parser.error("no suite has a cell with these vocabularies and languages")
    return arguments


def chosen_cells(arguments: argparse.Namespace) -> list[tuple[Suite, str, str]]:
    return [
        (suite, vocabulary, language)
        for suite, vocabulary, language in CELLS
        if suite.name in arguments.suites or family(suite.name) in arguments.suites
        if vocabulary in arguments.vocabularies and language in arguments.languages
    ]


def run(arguments: argparse.Namespace) -> Results:
    if sys.platform != "linux":
        raise OSError("The benchmark pins processes to cores, which it can do only on Linux.")
    out = arguments.out or cache_folder("results") / time.strftime("%Y%m%d-%H%M%S.json")
    peers = (PEERS[name] for name in arguments.libraries if name in PEERS)
    versions = [peer.requirement.replace("==", " ") for peer in peers]
    machine = describe_machine() + ("; CPU time" if arguments.clock == "cpu" else "")
    results = Results(machine, versions, arguments.repeats)
    saved = [cell for path in arguments.contenders_from for cell in read_results(path).cells]
    cells, start = chosen_cells(arguments), time.monotonic()
    for count, (suite, vocabulary, language) in enumerate(cells, start=1):
        cell = measure(
            suite,
            vocabulary,
            language,
            libraries=arguments.libraries,
            repeats=arguments.repeats,
            clock=arguments.clock,
            earlier=results.cells,
            saved=saved,
        )
        results.cells.append(cell)
        # Saved after every cell, so that an interrupted run keeps what it has.
        results.save(out)
        figures = ", ".join(f"{name} {report.figure(cell, name, 'first')}" for name in cell.entries)
        place = f"[{count}/{len(cells)}, {time.monotonic() - start:.0f} s]"
        print(place, f"{suite.name} {vocabulary} {language}: {figures}", file=sys.stderr)
    print(f"Raw results are in {out}", file=sys.stderr)
    return results


def main() -> None:
    arguments = parse_arguments()
    results = read_results(arguments.report) if arguments.report else run(arguments)
    print(report.markdown(results))
    if arguments.chart:
        arguments.chart.write_text(chart.svg(results), encoding="utf-8")
    if any(cell.ours_failed for cell in results.cells):
        sys.exit("isotok failed, or differed from the reference, in at least one cell.")


if __name__ == "__main__":
    with_plain_errors(main)
