"""Time `isotok cost` on all of NTREX with eight tokenizers, and check its totals.

Run `python -m benchmarks.cost` with ISOTOK_DATA set. Each run is a new process that reads the
corpus, loads the tokenizers, measures and writes the whole report.
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.environments import describe_machine

TOKENIZERS = [
    "o200k_base",
    "openai-community/gpt2",
    "vocab/qwen3",
    "vocab/llama3_1",
    "vocab/deepseek_v3",
    "vocab/gemma3",
    "FacebookAI/xlm-roberta-base",
    "google-bert/bert-base-multilingual-cased",
]


def run(data: Path, out: Path, *options: str) -> float:
    command = [sys.executable, "-m", "isotok", "cost", "ntrex", f"--out={out}", *options]
    command += [f"--tokenizer={name}" for name in TOKENIZERS]
    environment = os.environ | {"TIKTOKEN_CACHE_DIR": str(data / "vocab/tiktoken")}
    start = time.perf_counter()
    subprocess.run(command, cwd=data, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def check_totals(data: Path, out: Path) -> int:
    """The number of totals compared with the references'. Stops at one that is missing or wrong."""
    # The references' totals are of NFC text.
    rows = json.loads((out / "token_cost.json").read_bytes())["rows"]
    found = {(row["tokenizer"], row["lang"]): row["nfc_tokens"] for row in rows}
    with (data / "cases/ntrex_tokens.tsv").open() as file:
        totals = {row.pop("tokenizer"): row for row in csv.DictReader(file, delimiter="\t")}
    expected = {(name, lang): int(n) for name in TOKENIZERS for lang, n in totals[name].items()}
    for key, total in expected.items():
        if found.get(key) != total:
            sys.exit(f"{key} has {found.get(key)} tokens where the reference has {total}.")
    return len(expected)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cost", description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cross-check", action="store_true", help="time it with the recounts")
    arguments = parser.parse_args()
    if "ISOTOK_DATA" not in os.environ:
        parser.error("set ISOTOK_DATA to the folder of the test data")
    data = Path(os.environ["ISOTOK_DATA"]).resolve()
    option = "--cross-check" if arguments.cross_check else "--no-cross-check"
    print(describe_machine())
    with tempfile.TemporaryDirectory() as folder:
        # A first, short run fetches the tokenizers, so that no download is timed.
        run(data, Path(folder, "first"), "--langs=hin", "--limit=1", option)
        for number in range(arguments.runs):
            out = Path(folder, str(number))
            seconds = run(data, out, option)
            print(f"{seconds:.1f} s; {check_totals(data, out)} totals equal the references'")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"Peak memory: {peak / (2**20 if sys.platform == 'darwin' else 2**10):,.0f} MiB")


if __name__ == "__main__":
    main()
