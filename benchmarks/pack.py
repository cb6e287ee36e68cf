"""Race `pack` against the peers that read files themselves, on JSONL of distinct documents."""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import orjson

from benchmarks import inputs
from benchmarks.environments import describe_machine, run_pinned
from benchmarks.libraries import PEERS, interpreter
from benchmarks.options import add_repeats, with_plain_errors
from benchmarks.pack_worker import CONTENDERS, SEPARATOR
from benchmarks.report import number, table, times
from benchmarks.turns import NoOutcome, Outcome, outcome_of

TARGET = 2
MB = 1_000_000


def write_records(path: Path, texts: Iterable[str]) -> None:
    with path.open("wb") as file:
        file.writelines(orjson.dumps({"id": n, "text": t}) + b"\n" for n, t in enumerate(texts))


def write_one_record(path: Path, texts: Iterable[str]) -> None:
    with path.open("wb") as file:
        file.write(b'{"text":"')
        file.writelines(orjson.dumps(text)[1:-1] for text in texts)
        file.write(b'"}\n')


def measure(name: str, vocabulary: Path, corpus: Path, cores: int) -> Outcome:
    python, arguments = interpreter(name), [name, str(vocabulary), str(corpus), str(cores)]
    start = time.monotonic()
    try:
        outcome = outcome_of(run_pinned(python, "benchmarks.pack_worker", arguments, cores=cores))
    except NoOutcome as error:
        sys.exit(f"{name} failed: {error.args[1]}")
    return outcome | {"process": outcome["ended"] - start}


def race(
    language: str, vocabulary: Path, corpus: Path, cores: int, repeats: int
) -> list[list[str]]:
    texts = inputs.long_text(language)
    write_records(corpus, texts)
    corpus.with_suffix(".txt").write_bytes(SEPARATOR.join(text.encode() for text in texts))
    runs: dict[str, list[Outcome]] = {name: [] for name in CONTENDERS}
    for repeat in range(repeats):
        for name in list(runs)[:: -1 if repeat % 2 else 1]:
            runs[name].append(measure(name, vocabulary, corpus, cores))
    wanted = runs["encode_batch"][0]["ids"]
    if any(run["ids"] != wanted for run in runs["pack"]):
        sys.exit("pack's ids differ from encode_batch's.")
    rows, size = [], corpus.stat().st_size / MB
    for title, key in ("Call", "call"), ("Whole process", "process"):
        speeds = {name: size / median(run[key] for run in runs[name]) for name in runs}
        ratio = speeds["pack"] / max(speed for name, speed in speeds.items() if name in PEERS)
        figures = (number(speeds[name]) + " †" * (runs[name][0]["ids"] != wanted) for name in runs)
        holds = "yes" if ratio >= TARGET else "**no**"
        rows.append([language, title, *figures, times(ratio), holds])
    peaks = (number(max(run["peak"] for run in runs[name]) / MB) for name in runs)
    return [*rows, [language, "Peak MB", *peaks, "", ""]]


def memory_rows(vocabulary: Path, corpus: Path, cores: int) -> Iterable[list[str]]:
    texts = inputs.long_text("en") + inputs.long_text("ko")
    for count, write in (1, write_records), (5, write_records), (5, write_one_record):
        write(corpus, islice(cycle(texts), count * len(texts)))
        size = f"{corpus.stat().st_size / MB:,.0f} MB"
        peak = measure("pack", vocabulary, corpus, cores)["peak"] / MB
        yield [size + " in one record" * (write is write_one_record), number(peak)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pack", description=__doc__)
    parser.add_argument("--vocabulary", default="qwen3")
    parser.add_argument("--languages", nargs="*", default=["en", "code", "ko"])
    parser.add_argument("--cores", type=int, default=2)
    add_repeats(parser)
    parser.add_argument("--memory", action="store_true", help="add pack's peak on 1 GB")
    options = parser.parse_args()
    vocabulary = inputs.vocabulary_file(options.vocabulary)
    print(f"{describe_machine()}; {options.vocabulary}; MB/s of JSONL; † other ids\n")
    with tempfile.TemporaryDirectory() as folder:
        place = vocabulary, Path(folder, "corpus.jsonl"), options.cores
        # Fills isotok's cache.
        write_records(place[1], ["x"])
        measure("pack", *place)
        rows = [row for text in options.languages for row in race(text, *place, options.repeats)]
        print(table(["Text", "Figure", *CONTENDERS, "To the best peer", f"{TARGET}x"], rows))
        if options.memory:
            print("\n" + table(["Input", "Peak MB of pack"], memory_rows(*place)))


if __name__ == "__main__":
    with_plain_errors(main)
