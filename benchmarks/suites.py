"""What is measured: each suite is one kind of work over some vocabularies and languages."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from benchmarks import inputs
from benchmarks.libraries import (
    LIBRARIES,
    OURS,
    OURS_ON_ONE_THREAD,
    REFERENCE,
    TOKENIZERS_1,
)

FAST = (OURS, "fastokens", "snaptokens", "splintr", "gigatoken", TOKENIZERS_1, "tokie")


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    work: str
    """A key of `worker.WORK`."""
    texts: Callable[[str], list[str]]
    cells: tuple[tuple[str, str], ...]
    """Pairs of vocabulary and language."""
    libraries: tuple[str, ...] = LIBRARIES
    rival: str | None = None
    """The one library that the target names, where it does not ask for the best peer."""
    reference: str = REFERENCE
    threads: int = 1
    warm_pass: bool = False
    kernel_sets: bool = False
    """Whether isotok also runs with each of its other sets of kernels."""
    cap_seconds: int = 60


def grid(vocabularies: str, languages: str) -> tuple[tuple[str, str], ...]:
    return tuple(product(vocabularies.split(), languages.split()))


def batch(name: str, title: str, cells: tuple[tuple[str, str], ...]) -> Suite:
    return Suite(
        f"batch-{name}", title, "batch", inputs.documents, cells, warm_pass=True, kernel_sets=True
    )


def steady(name: str, title: str, cells: tuple[tuple[str, str], ...], **settings: Any) -> Suite:
    # tokenizers 0.23 would need a minute for each cell.
    return Suite(name, title, "steady", inputs.long_text, cells, reference=TOKENIZERS_1, **settings)


def decode(form: str) -> Suite:
    cells = grid("qwen3", "en zh") + grid("gemma3", "hi")
    return Suite(f"decode-{form}", f"Decoding {form}", f"decode_{form}", inputs.documents, cells)


def two_threads(name: str, title: str, texts: Callable[[str], list[str]], languages: str) -> Suite:
    return Suite(
        f"threads-{name}",
        f"Two threads, {title}",
        "batch",
        texts,
        grid("qwen3", languages),
        libraries=(OURS, OURS_ON_ONE_THREAD, *FAST[1:]),
        rival=OURS_ON_ONE_THREAD,
        threads=2,
    )


def long_runs(megabytes: int) -> Suite:
    return Suite(
        f"runs-{megabytes}mb",
        f"A {megabytes} MB run of one character",
        "batch",
        partial(inputs.run_of, megabytes=megabytes),
        grid("qwen3", " ".join(inputs.RUN_CHARACTERS)),
        libraries=FAST,
        rival=TOKENIZERS_1,
        # The regex engine of tokenizers 0.23 gives up on 10 MB of spaces.
        reference=REFERENCE if megabytes == 1 else TOKENIZERS_1,
        cap_seconds=5,
    )


_SUITES = (
    batch("english", "Byte-level BPE, English and code", grid("gpt2 qwen3 gptoss", "en code")),
    batch(
        "scripts",
        "Byte-level BPE, other scripts",
        grid("gpt2 qwen3 gptoss deepseek_v3", "zh hi ar ru th"),
    ),
    batch("families", "Other families", grid("gemma3 xlmr mbert", "en zh hi ar")),
    steady(
        "steady",
        "Steady, English and code",
        grid("gpt2 qwen3 gptoss", "en code"),
        libraries=FAST,
        kernel_sets=True,
    ),
    Suite(
        "mixed",
        "All NTREX languages in one batch",
        "batch",
        inputs.mixed_documents,
        grid("qwen3 gemma3", "ntrex"),
        warm_pass=True,
    ),
    Suite(
        "lines",
        "One call per line, lists out",
        "lines",
        inputs.lines,
        grid("qwen3", "en code hi zh"),
        warm_pass=True,
        kernel_sets=True,
    ),
    decode("lists"),
    decode("arrays"),
    two_threads("batch", "a batch", inputs.documents, "en zh hi"),
    two_threads("document", "one 8 MB document", inputs.whole, "zh hi"),
    steady(
        "threads-steady",
        "Two threads, steady",
        grid("qwen3", "en code ko ar zh hi ru th"),
        libraries=(OURS, OURS_ON_ONE_THREAD),
        rival=OURS_ON_ONE_THREAD,
        threads=2,
    ),
    Suite(
        "memory",
        "Resident memory on words that never repeat",
        "memory",
        inputs.new_words,
        grid("qwen3", "words"),
        libraries=(OURS, TOKENIZERS_1),
        rival=TOKENIZERS_1,
    ),
    long_runs(1),
    long_runs(10),
)
SUITES = {suite.name: suite for suite in _SUITES}
