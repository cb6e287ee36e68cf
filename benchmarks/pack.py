"""Time packing 1 GB of JSONL beside encode_batch and gigatoken's file interface.

Run `python -m benchmarks.pack` with ISOTOK_DATA set. The corpus is made from 146 MB of
distinct text: all of mono/, train/ and ntrex/. That text is repeated until the size is reached,
each time cut into documents of 4,000 characters at other places, and shuffled. So no document
repeats, but words recur more often than in a real gigabyte, which flatters every piece cache.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.environments import describe_machine, run_pinned

MB = 1_000_000
BATCH = 2000
# A contender's ids, in flat arrays. The clock stands still while each is checked.
Run = Callable[[], Iterator[Any]]


def documents() -> Iterator[str]:
    from benchmarks.inputs import DOCUMENT_CHARACTERS, data_path

    # The files of train/ begin with those of the same name in mono/.
    folders = map(data_path, ["mono", "train", "ntrex"])
    paths = {path.name: path for folder in folders for path in sorted(folder.glob("*.txt"))}
    texts = [path.read_bytes().decode() for path in paths.values()]
    for repeat in count():
        starts = [
            (text, start)
            for text in texts
            for start in range(repeat * 311, len(text), DOCUMENT_CHARACTERS)
        ]
        random.Random(repeat).shuffle(starts)
        yield from (text[start : start + DOCUMENT_CHARACTERS] for text, start in starts)


def write_corpus(path: Path, size: int, *, one_record: bool = False) -> None:
    import orjson

    with path.open("wb") as file:
        file.write(b'{"text":"' if one_record else b"")
        for number, text in enumerate(documents()):
            if file.tell() >= size:
                break
            if one_record:
                file.write(orjson.dumps(text)[1:-1])
            else:
                file.write(orjson.dumps({"id": number, "text": text}) + b"\n")
        file.write(b'"}\n' if one_record else b"")


def pack(vocabulary: str, corpus: Path, cores: int, scratch: Path) -> Run:
    import numpy as np

    import isotok.pack

    tokenizer = isotok.load(vocabulary)

    def run() -> Iterator[Any]:
        isotok.pack.write(tokenizer, corpus, scratch, parse_special=True)
        return (np.load(path, mmap_mode="r") for path in sorted(scratch.glob("*.ids.npy")))

    return run


def encode_batch(vocabulary: str, corpus: Path, cores: int, scratch: Path) -> Run:
    import orjson

    import isotok

    tokenizer = isotok.load(vocabulary)
    with corpus.open("rb") as file:
        texts = [orjson.loads(line)["text"] for line in file]
    # One call for everything is slower, since it must touch gigabytes of fresh memory.
    batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
    return lambda: (tokenizer.encode_batch(batch, parse_special=True).ids for batch in batches)


def gigatoken(vocabulary: str, corpus: Path, cores: int, scratch: Path) -> Run:
    import gigatoken

    tokenizer = gigatoken.Tokenizer(vocabulary)
    tokenizer.encode_batch(["x"], parallel=False)
    source = gigatoken.JsonlFileSource([corpus])
    return lambda: iter([tokenizer.encode_files(source, parallel=cores > 1).layout.content.data])


CONTENDERS = {"pack": pack, "encode_batch": encode_batch, "gigatoken": gigatoken}


def measure_here(name: str, vocabulary: str, corpus: str, cores: str) -> None:
    import zlib

    with tempfile.TemporaryDirectory(dir=Path(corpus).parent) as scratch:
        run = CONTENDERS[name](vocabulary, Path(corpus), int(cores), Path(scratch))
        checksum, peak = 0, ""
        seconds = -time.perf_counter()
        for ids in run():
            seconds += time.perf_counter()
            peak = peak or Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
            checksum = zlib.crc32(ids.astype("<u4", copy=False), checksum)
            seconds -= time.perf_counter()
        seconds += time.perf_counter()
    print(json.dumps({"seconds": seconds, "peak": int(peak) * 1024, "ids": checksum}))


def measure(name: str, vocabulary: Path, corpus: Path, cores: int) -> dict[str, float]:
    from benchmarks.libraries import interpreter

    arguments = ["--measure", name, str(vocabulary), str(corpus), str(cores)]
    result = run_pinned(interpreter(name), "benchmarks.pack", arguments, cores=cores)
    if result.returncode:
        sys.exit(f"{name} failed:\n{result.stderr}")
    return json.loads(result.stdout)


def compare(vocabulary: Path, corpus: Path, cores: int, repeats: int) -> None:
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in CONTENDERS}
    for _ in range(repeats):
        for name, results in runs.items():
            results.append(measure(name, vocabulary, corpus, cores))
    wanted = runs["encode_batch"][0]["ids"]
    if any(result["ids"] != wanted for result in runs["pack"]):
        sys.exit("pack's ids differ from encode_batch's.")
    size = corpus.stat().st_size / MB
    speeds = {name: sorted(size / run["seconds"] for run in runs[name]) for name in runs}
    for name, each in speeds.items():
        median = statistics.median(each)
        share = median / statistics.median(speeds["encode_batch"])
        peak = max(run["peak"] for run in runs[name]) / MB
        label = name if runs[name][0]["ids"] == wanted else f"{name} (other ids)"
        print(
            f"| {cores} | {label} | {median:.0f} ({each[0]:.0f}-{each[-1]:.0f}) | {share:.0%} "
            f"| {peak:,.0f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vocabulary", default="qwen3")
    parser.add_argument("--cores", type=int, nargs="*", default=[1, 2], help="for the speed table")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-memory", action="store_true", help="leave the memory table out")
    parser.add_argument("--measure", nargs=4, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return measure_here(*arguments.measure)
    from benchmarks.inputs import vocabulary_file

    vocabulary = vocabulary_file(arguments.vocabulary)
    print(f"{describe_machine()}; {arguments.vocabulary}\n")
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.jsonl")
        if arguments.cores:
            write_corpus(corpus, 1000 * MB)
            print(
                "| Cores | Call | MB/s (range) | Of encode_batch | Peak MB |\n" + "|---" * 5 + "|"
            )
        for cores in arguments.cores:
            compare(vocabulary, corpus, cores, arguments.repeats)
        if not arguments.no_memory:
            print("\n| Input | Peak MB of pack, 2 cores |\n|---|---|")
            for size, one_record in [(100, False), (1000, False), (1000, True)]:
                write_corpus(corpus, size * MB, one_record=one_record)
                peak = measure("pack", vocabulary, corpus, 2)["peak"] / MB
                print(f"| {size:,} MB{' in one record' * one_record} | {peak:,.0f} |", flush=True)
    return None


if __name__ == "__main__":
    main()
