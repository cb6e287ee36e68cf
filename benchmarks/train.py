"""Reproduce the tables of docs/training.md.

Run `python -m benchmarks.train` with ISOTOK_DATA set. Tokens are counted on NTREX, each line
stripped, in NFC and encoded alone. Every tokenizer that isotok makes is saved, loaded again and
checked: all of NTREX and the vowelled Arabic must decode to themselves, or to what an
extension's base normalises them to.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import tokenizers

import isotok
from benchmarks.environments import describe_machine, python_with, run_pinned
from benchmarks.libraries import OURS, REFERENCE, interpreter
from benchmarks.train_worker import byte_level_bpe, lines_of
from isotok import morphscore
from isotok.compile.normalizers import normalizer
from isotok.cost import Corpus, read_corpus
from isotok.spec import UnicodeForm
from isotok.train import extend, train
from isotok.train.patterns import by_word
from isotok.train.scripts import Scripts

SIZE = 64_000
TRAINERS = {"gigabpe": "gigabpe==0.1.0", "rustbpe": "rustbpe==0.1.0"}
RACED = ("large/en.txt", "large/ko.txt", "train/ar.txt")
PATTERN = by_word()[0].pattern.source
BALANCED = ("en", "zh", "hi", "ar", "ru", "th")
LINES_TO_BALANCE = 1000
OPTIONS = {
    "plain": {},
    "`--superwords`": {"superwords": True},
    "`--morphemes auto`": {"morphemes": "auto"},
    "`--morphemes auto --superwords`": {"morphemes": "auto", "superwords": True},
    "`--morphemes auto --sarf`": {"morphemes": "auto", "sarf": True},
}


def print_row(*cells: object) -> None:
    shown = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def print_header(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|---|{'--:|' * (len(titles) - 1)}")


def ntrex(data: Path, languages: Sequence[str]) -> list[list[str]]:
    nfc = normalizer([UnicodeForm("NFC")])
    texts = read_corpus(data / "ntrex", langs=languages).texts
    return [list(map(nfc, lines)) for lines in texts.values()]


def total(tokenizer: isotok.Tokenizer, lines: Sequence[str]) -> int:
    return int(tokenizer.count_batch(lines).sum())


def checked(
    tokenizer: isotok.Tokenizer, data: Path, normalize: Callable[[str], str] = str
) -> isotok.Tokenizer:
    """The tokenizer as it loads from disk. Stops at a text that it does not give back."""
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save(folder)
        loaded = isotok.load(folder)
    for path in [*sorted(data.glob("ntrex/*.txt")), data / "eval/ar_diacritised.txt"]:
        text = path.read_bytes().decode()
        if loaded.decode(loaded.encode_batch([text])[0]) != normalize(text):
            sys.exit(f"{path} does not decode to itself.")
    return loaded


def timed(
    libraries: Sequence[str], files: Sequence[Path], runs: int, cores: int, folder: str
) -> dict[str, tuple[float, int]]:
    """Median seconds and peak MiB. The libraries take turns, and each run is a new process."""
    pythons = {n: python_with(TRAINERS[n]) if n in TRAINERS else interpreter(n) for n in libraries}
    results: dict[str, list[dict[str, float]]] = {library: [] for library in pythons}
    for _ in range(runs):
        for library, python in pythons.items():
            arguments = [library, str(SIZE), PATTERN, f"{folder}/{library}", *map(str, files)]
            process = run_pinned(python, "benchmarks.train_worker", arguments, cores=cores)
            if process.returncode:
                sys.exit(process.stderr)
            results[library].append(json.loads(process.stdout.splitlines()[-1]))
    return {
        library: (
            statistics.median(run["seconds"] for run in measured),
            round(statistics.median(run["mib"] for run in measured)),
        )
        for library, measured in results.items()
    }


def race(data: Path, runs: int) -> None:
    """Against the fastest peer on two cores, from the imports to the saved tokenizer.json."""
    print_header("Text", "MB", "isotok, s", "gigabpe, s", "Ratio", "isotok, MiB", "gigabpe, MiB")
    for name in RACED:
        with tempfile.TemporaryDirectory() as folder:
            results = timed([OURS, "gigabpe"], [data / name], runs, 2, folder)
        (ours, our_peak), (theirs, their_peak) = results.values()
        size, ratio = round((data / name).stat().st_size / 1e6), f"{theirs / ours:.1f}x"
        print_row(name, size, f"{ours:.2f}", f"{theirs:.2f}", ratio, our_peak, their_peak)


def speed(data: Path, runs: int) -> None:
    """Against the peers that take isotok's pattern, on one core."""
    files, counted = [data / f"train/{n}.txt" for n in ("en", "ar")], ntrex(data, ["ar", "en"])
    with tempfile.TemporaryDirectory() as folder:
        results = timed([OURS, "rustbpe", REFERENCE], files, runs, 1, folder)
        print_header("Trainer", "Seconds", "Peak MiB", "Arabic tokens", "English tokens")
        for library, (seconds, peak) in results.items():
            keywords = {"pattern": PATTERN} if library == "rustbpe" else {}
            tokenizer = isotok.load(next(Path(folder, library).glob("tokenizer.*")), **keywords)
            counts = (total(tokenizer, lines) for lines in counted)
            print_row(library, f"{seconds:.2f}", peak, *counts)


def options(data: Path) -> None:
    """The weights for morphemes were chosen on the odd gold lines, so the even stand apart."""
    gold, counted = morphscore.read_gold(data / "eval/ar_morphemes.tsv"), ntrex(data, ["ar", "en"])
    unseen = morphscore.Gold(gold.words[1::2], [])
    scores = ("Precision", "Recall", "F1", "Precision, even lines")
    print_header("Training", "Arabic tokens", "English tokens", *scores)
    for name, chosen in OPTIONS.items():
        tokenizer = checked(train(sorted(data.glob("train/*.txt")), SIZE, **chosen), data)
        whole, half = morphscore.score(tokenizer, gold), morphscore.score(tokenizer, unseen)
        ratios = (f"{n:.3f}" for n in (whole.precision, whole.recall, whole.f1, half.precision))
        print_row(name, *(total(tokenizer, lines) for lines in counted), *ratios)


def parity_bpe(files: Sequence[Path], parallel: Corpus) -> isotok.Tokenizer:
    tokenizer, alphabet = byte_level_bpe(PATTERN)
    trainer = tokenizers.trainers.ParityBpeTrainer(
        num_merges=SIZE - len(alphabet), initial_alphabet=alphabet, show_progress=False
    )
    trainer.train_from_iterator(
        tokenizer, [lines_of([file]) for file in files], list(map(iter, parallel.texts.values()))
    )
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save(f"{folder}/tokenizer.json")
        return isotok.load(folder)


def balance(data: Path) -> None:
    files = [data / f"mono/{language}.txt" for language in BALANCED]
    texts = dict(zip(BALANCED, ntrex(data, BALANCED), strict=True))
    parallel = Corpus("NTREX", {tag: lines[:LINES_TO_BALANCE] for tag, lines in texts.items()})
    trainers = {
        "plain": lambda: checked(train(files, SIZE), data),
        "`--balance`": lambda: checked(train(files, SIZE, balance=parallel), data),
        "tokenizers' `ParityBpeTrainer`": lambda: parity_bpe(files, parallel),
    }
    print_header("Training", *BALANCED, "Dearest / cheapest")
    for name, trainer in trainers.items():
        tokenizer = trainer()
        counts = [total(tokenizer, lines[LINES_TO_BALANCE:]) for lines in texts.values()]
        print_row(name, *counts, f"{max(counts) / min(counts):.4f}")


def extension(data: Path) -> None:
    """The other lines are all of NTREX that has no Devanagari, as the files hold them."""
    (hindi,), devanagari = ntrex(data, ["hi"]), Scripts(["Devanagari"])
    texts = (path.read_bytes().decode() for path in sorted(data.glob("ntrex/*.txt")))
    lines = (line for text in texts for line in text.removesuffix("\n").split("\n"))
    others = [line for line in lines if not devanagari.owns_text(line)]
    print_header("Tokenizer", "Hindi tokens", "Floor", f"Changed, of {len(others):,} other lines")
    for name, folder in {"Qwen3": "qwen3", "Llama 3.1": "llama3_1"}.items():
        base = isotok.load(data / "vocab" / folder)
        before = base.encode_batch(others)
        print_row(name, total(base, hindi), int(base.count_pieces(hindi).sum()), "")
        for option, keep_marks in {"": True, " --no-keep-marks": False}.items():
            new = extend(base, data / "mono/hi.txt", 8000, keep_marks=keep_marks).tokenizer
            new = checked(new, data, base.normalize)
            changed = sum(
                not np.array_equal(*ids)
                for ids in zip(before, new.encode_batch(others), strict=True)
            )
            floor = int(new.count_pieces(hindi).sum())
            print_row(f"`--add 8000{option}`", total(new, hindi), floor, changed)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.train", description=__doc__)
    parser.add_argument("--only", choices=["race", "speed", "options", "balance", "extension"])
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each trainer")
    arguments = parser.parse_args()
    if "ISOTOK_DATA" not in os.environ:
        parser.error("set ISOTOK_DATA to the folder of the test data")
    data = Path(os.environ["ISOTOK_DATA"]).resolve()
    print(describe_machine())
    for timing in (race, speed):
        if arguments.only in (None, timing.__name__):
            timing(data, arguments.runs)
    for table in (options, balance, extension):
        if arguments.only in (None, table.__name__):
            table(data)


if __name__ == "__main__":
    main()
