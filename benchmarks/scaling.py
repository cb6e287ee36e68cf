"""Checks that ten times as much hard text takes about ten times the CPU time and memory."""

import argparse
import json
import multiprocessing
import os
import random
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import isotok
from isotok.sarf.steps import add_morphemes
from isotok.spec import AddedToken

FAMILIES = {
    "gpt2": "openai-community/gpt2",
    "qwen3": "vocab/qwen3",
    "tekken": "vocab/mistral/tekken_240718.json",
    "gemma3": "vocab/gemma3",
    "sentencepiece-bpe": "vocab/mistral/tokenizer.model.v1",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "sentencepiece-unigram": "google-t5/t5-small/spiece.model",
    "bert": "google-bert/bert-base-uncased",
    "sarf": "openai-community/gpt2",
    "added-50000": "openai-community/gpt2",
}
_PREFIX = "<|reserved_special_token_number_"
# Quadratic work grows 100 times. Caches and a heap's logarithm take linear work somewhat past 10.
_MOST_GROWTH = 30
# Below these a figure is mostly noise.
_FLOORS = {"seconds": 0.01, "megabytes": 10}
_MOST_SECONDS = 120


def _random_text(alphabet: str) -> str:
    return "".join(random.Random(0).choices(alphabet, k=100_003))


# Each is repeated to the size wanted.
TEXTS = {
    "letter": "a",
    "spaces": " ",
    "digits": "7",
    "line-ends": " \n",
    "marks": "\u0301\u0323\u094d\u200d",
    "one-word": _random_text("abcdefghijklmnopqrstuvwxyz"),
    "rare-chars": _random_text("".join(map(chr, range(0x20000, 0x2A000)))),
    "near-tokens": _PREFIX,
    "spaced-tokens": f"{_PREFIX}3|>" + " " * 5000,
}


def _cut_everywhere(tok: isotok.Tokenizer, text: str) -> None:
    place: int | None = 0
    while place is not None:
        place = tok.safe_cut(text, place + 100)


def _stream(tok: isotok.Tokenizer, text: str) -> None:
    stream = tok.stream()
    for token_id in tok.encode(text):
        stream.push(token_id)
    stream.flush()


# Each with the smaller size in bytes. Calls that make Python objects for every token get less.
CALLS: dict[str, tuple[int, Callable[[isotok.Tokenizer, str], object]]] = {
    "encode": (10**6, lambda tok, text: tok.encode_batch([text], parse_special=True, threads=1)),
    "decode": (10**5, lambda tok, text: tok.decode(tok.encode(text))),
    "safe_cut": (10**5, _cut_everywhere),
    "split": (30_000, lambda tok, text: tok.split(text, parse_special=True)),
    "offsets": (30_000, lambda tok, text: tok.encode_with_offsets(text, parse_special=True)),
    "chunks": (10_000, lambda tok, text: tok.chunks(text, 256, 32)),
    "stream": (10_000, _stream),
}


def _load(family: str) -> isotok.Tokenizer:
    source = FAMILIES[family]
    if source.startswith("vocab/"):
        source = str(Path(os.environ["ISOTOK_DATA"], source))
    elif source.count("/") == 2:
        from huggingface_hub import hf_hub_download

        source = hf_hub_download(*source.rsplit("/", 1))
    tok = isotok.load(source)
    if family == "sarf":
        morphemes = {"a" * size + "b": chr(0xE000 + size) for size in range(1, 32)}
        return isotok.Tokenizer(add_morphemes(tok.spec, morphemes))
    if family == "added-50000":
        tokens = tuple(
            AddedToken(tok.vocab_size + n, f"{_PREFIX}{n}|>", lstrip=n % 2 > 0, rstrip=n % 3 == 0)
            for n in range(50_000)
        )
        return isotok.Tokenizer(replace(tok.spec, added_tokens=tok.spec.added_tokens + tokens))
    return tok


def _measure(work: Callable[[], object]) -> dict[str, float]:
    """In a fork, so that each run starts with cold caches and has its own peak of memory."""
    context = multiprocessing.get_context("fork")
    figures = context.RawArray("d", [float("inf")] * 2)

    def run() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (_MOST_SECONDS, _MOST_SECONDS))
        before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
        work()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        figures[:] = time.process_time() - start, (peak - before) / 1000

    process = context.Process(target=run)
    process.start()
    process.join()
    return dict(zip(_FLOORS, figures, strict=True))


def grows_linearly(small: dict[str, float], large: dict[str, float]) -> bool:
    """A run that died has infinite figures, and fails at either size."""
    bounds = {key: _MOST_GROWTH * max(small[key], floor) for key, floor in _FLOORS.items()}
    return all(large[key] < bound < float("inf") for key, bound in bounds.items())


def _cell(tok: isotok.Tokenizer, call: str, unit: str) -> dict[str, object]:
    size, function = CALLS[call]

    def at(size: int) -> dict[str, float]:
        chars = size * len(unit) // len(unit.encode())
        text = (unit * (chars // len(unit) + 1))[:chars]
        # Fresh memory can cost ten times as much in one process as in the next. A run that dies
        # still shows, in its infinite memory.
        runs = [_measure(lambda: function(tok, text)) for _ in range(3)]
        return {
            "seconds": min(run["seconds"] for run in runs),
            "megabytes": max(run["megabytes"] for run in runs),
        }

    small, large = at(size), at(10 * size)
    linear = grows_linearly(small, large)
    return {key: [round(small[key], 3), round(large[key], 3)] for key in _FLOORS} | {"ok": linear}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    for name, choices in (("families", FAMILIES), ("calls", CALLS), ("texts", TEXTS)):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=list(choices))
    options = parser.parse_args()
    is_linear = True
    for family in options.families:
        tok = _load(family)
        for _, function in CALLS.values():
            function(tok, "x")
        for call in options.calls:
            for text in options.texts:
                cell = _cell(tok, call, TEXTS[text])
                print(json.dumps({"family": family, "call": call, "text": text} | cell), flush=True)
                is_linear &= bool(cell["ok"])
    sys.exit(0 if is_linear else 1)


if __name__ == "__main__":
    main()
