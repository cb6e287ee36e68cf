"""Time the transformers drop-in beside the stock AutoTokenizer and fastokens' shim, on one core.

Run `python -m benchmarks.drop_in` with ISOTOK_DATA set. Each vocabulary and language gets a new
process, in which the three take turns on the same transformers. Every call has text that its
tokenizer has not seen, and every result is compared with the stock one. Medians are shown.
"""

import argparse
import contextlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.environments import describe_machine, run_pinned
from benchmarks.inputs import HUB_NAMES, data_path, whole
from benchmarks.libraries import OURS, interpreter
from benchmarks.options import add_repeats

STOCK, SHIM = "stock", "fastokens"


class Case(NamedTuple):
    texts: int
    characters: int
    calls: int
    """In one turn of a contender."""
    target: float
    """How many times as fast as the stock tokenizer."""
    call: Callable[[Any, Any], Any]


def padded(tensors: str | None) -> Case:
    return Case(
        32, 300, 10, 10, lambda tok, texts: tok(texts, padding=True, return_tensors=tensors)
    )


CHAT = "40-turn chat"
CASES = {
    "32 padded texts, lists": padded(None),
    "32 padded texts, np": padded("np"),
    "32 padded texts, pt": padded("pt"),
    CHAT: Case(40, 300, 10, 10, lambda tok, messages: tok.apply_chat_template(messages)),
    "One short text": Case(1, 40, 300, 2, lambda tok, texts: tok(texts[0])),
}


def load_contenders(vocabulary: str) -> dict[str, Any]:
    import transformers

    from isotok.compat.transformers import AutoTokenizer

    source = HUB_NAMES.get(vocabulary) or data_path(f"vocab/{vocabulary}")
    tokenizers = {
        STOCK: transformers.AutoTokenizer.from_pretrained(source),
        OURS: AutoTokenizer.from_pretrained(source),
    }
    # Last on the path, so that only fastokens comes from its environment.
    sys.path += map(str, interpreter(SHIM).parent.parent.glob("lib/*/site-packages"))
    import fastokens

    with contextlib.redirect_stdout(sys.stderr):
        fastokens.patch_transformers()
    with contextlib.suppress(ValueError):  # It reads no WordPiece or Unigram model.
        tokenizers[SHIM] = transformers.AutoTokenizer.from_pretrained(source)
    fastokens.unpatch_transformers()
    for tokenizer in tokenizers.values():
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizers


def inputs(name: str, text: str) -> list[list[Any]]:
    """New `str` objects, so that none carries a UTF-8 copy from another contender's call."""
    case = CASES[name]
    texts = [text[i : i + case.characters] for i in range(0, len(text), case.characters)]
    if name == CHAT:
        roles = "user", "assistant"
        texts = [{"role": roles[i % 2], "content": text} for i, text in enumerate(texts)]
    return [texts[i : i + case.texts] for i in range(0, len(texts), case.texts)]


def as_lists(result: Any) -> dict[str, Any]:
    return {key: rows if isinstance(rows, list) else rows.tolist() for key, rows in result.items()}


def take_turn(name: str, tokenizer: Any, text: str) -> tuple[float, list[dict[str, Any]]]:
    call, arguments = CASES[name].call, inputs(name, text)
    start = time.process_time()
    results = [call(tokenizer, argument) for argument in arguments]
    return (time.process_time() - start) / len(arguments), list(map(as_lists, results))


def measure_here(vocabulary: str, language: str, repeats: str) -> None:
    tokenizers, [corpus], position = load_contenders(vocabulary), whole(language), 0
    names = [name for name in CASES if name != CHAT or tokenizers[STOCK].chat_template]
    seconds = {name: {contender: [] for contender in tokenizers} for name in names}
    wrong: dict[str, set[str]] = {name: set() for name in names}
    # The cases take turns too, so that each finds the caches of words equally full. The first
    # round is one call each and does not count: it pays for lazy imports and for the template.
    for repeat, name in product(range(int(repeats) + 1), names):
        case = CASES[name]
        start = position
        position += (case.calls if repeat else 1) * case.texts * case.characters
        if position > len(corpus):
            sys.exit(f"mono/{language}.txt is too short for {repeats} repeats.")
        answers = {}
        for contender, tokenizer in tokenizers.items():
            taken, answers[contender] = take_turn(name, tokenizer, corpus[start:position])
            seconds[name][contender].append(taken)
        wrong[name] |= {contender for contender in answers if answers[contender] != answers[STOCK]}
    figures = {
        name: {
            "seconds": {key: statistics.median(each[1:]) for key, each in seconds[name].items()},
            "wrong": sorted(wrong[name]),
        }
        for name in names
    }
    print(json.dumps(figures))


def row(name: str, seconds: dict[str, float], wrong: list[str]) -> str:
    times = [
        f"{seconds[contender] * 1e6:,.1f}{'†' * (contender in wrong)}"
        if contender in seconds
        else "cannot load"
        for contender in (STOCK, SHIM, OURS)
    ]
    ratios = [
        f"{(ratio := seconds[peer] / seconds[OURS]):.1f}{' (missed)' * (ratio < target)}"
        if peer in seconds
        else ""
        for peer, target in [(STOCK, CASES[name].target), (SHIM, 1)]
    ]
    return " | ".join([name, *times, *ratios])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vocabularies", default="qwen3,llama3_1,gemma3,mbert")
    parser.add_argument("--languages", default="en,hi")
    add_repeats(parser, 5)
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return measure_here(*arguments.measure)
    interpreter(SHIM)
    os.environ["OMP_NUM_THREADS"] = "1"
    print(f"{describe_machine()}; µs of CPU time a call; † results differ from the stock ones\n")
    print("| Vocabulary | Text | Call | Stock | fastokens | isotok | x stock | x fastokens |")
    print("|---" * 8 + "|")
    for vocabulary in arguments.vocabularies.split(","):
        for language in arguments.languages.split(","):
            cell = ["--measure", vocabulary, language, str(arguments.repeats)]
            result = run_pinned(Path(sys.executable), "benchmarks.drop_in", cell)
            if result.returncode:
                sys.exit(f"{vocabulary} failed:\n{result.stderr}")
            for name, figures in json.loads(result.stdout).items():
                print(f"| {vocabulary} | {language} | {row(name, **figures)} |", flush=True)
                if OURS in figures["wrong"]:
                    sys.exit("isotok's results differ from the stock tokenizer's.")
    return None


if __name__ == "__main__":
    main()
