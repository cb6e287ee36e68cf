"""One contender of `benchmarks.pack`, in a process of its own."""

import json
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

SEPARATOR = b"\0\0next document\0\0"
BATCH = 2000
# Does the work, and returns the ids as flat arrays.
Run = Callable[[], Iterable[Any]]


def pack(vocabulary: str, corpus: Path, cores: int, scratch: Path) -> Run:
    import numpy as np

    import isotok.pack

    tokenizer = isotok.load(vocabulary)

    def run() -> Iterable[Any]:
        isotok.pack.write(tokenizer, corpus, scratch, parse_special=True)
        return (np.load(path, mmap_mode="r") for path in sorted(scratch.glob("*.ids.npy")))

    return run


def encode_batch(vocabulary: str, corpus: Path, cores: int, scratch: Path) -> Run:
    """What the engine alone does, with the texts in memory."""
    import orjson

    import isotok

    tokenizer = isotok.load(vocabulary)
    tokenizer.encode_batch(["x"])
    with corpus.open("rb") as file:
        texts = [orjson.loads(line)["text"] for line in file]
    batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
    return lambda: [tokenizer.encode_batch(batch, parse_special=True).ids for batch in batches]


def gigatoken(vocabulary: str, corpus: Path, cores: int, scratch: Path) -> Run:
    import gigatoken

    tokenizer = gigatoken.Tokenizer(vocabulary)
    tokenizer.encode_batch(["x"], parallel=cores > 1)
    source = gigatoken.JsonlFileSource([corpus])
    return lambda: [tokenizer.encode_files(source, parallel=cores > 1).layout.content.data]


def tokie(vocabulary: str, corpus: Path, cores: int, scratch: Path) -> Run:
    """It reads no JSON, so it gets the bare texts with a separator."""
    import tokie

    tokenizer = tokie.Tokenizer.from_json(vocabulary)
    tokenizer.encode_batch_flat(["x"], False)
    return lambda: tokenizer.encode_files([str(corpus.with_suffix(".txt"))], SEPARATOR)[:1]


CONTENDERS = {each.__name__: each for each in (pack, encode_batch, gigatoken, tokie)}


def main(name: str, vocabulary: str, corpus: str, cores: str) -> None:
    with tempfile.TemporaryDirectory(dir=Path(corpus).parent) as scratch:
        run = CONTENDERS[name](vocabulary, Path(corpus), int(cores), Path(scratch))
        start = time.monotonic()
        arrays = run()
        ended = time.monotonic()
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
        checksum = 0
        for ids in arrays:
            checksum = zlib.crc32(ids.astype("<u4", copy=False), checksum)
    print(json.dumps({"call": ended - start, "ended": ended, "peak": peak, "ids": checksum}))


if __name__ == "__main__":
    main(*sys.argv[1:])
