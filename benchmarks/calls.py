"""Time the calls that servers and scripts make, beside every peer that offers them, on one core.

The table goes to standard output, and every library's figure to standard error.
"""

import argparse
import hashlib
import json
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import call_worker, inputs
from benchmarks.call_worker import checksum
from benchmarks.environments import cache_folder, describe_machine, run_pinned
from benchmarks.libraries import OURS, PEERS, REFERENCE, TOKENIZERS_1, applies, interpreter
from benchmarks.options import add_repeats, matching, with_plain_errors
from benchmarks.report import NONE, duration, table, times
from benchmarks.results import Cell, Entry
from benchmarks.runner import warm_cache
from benchmarks.turns import outcome_of, recorded, share_wrong, take_turns

ENCODERS = (TOKENIZERS_1, "fastokens", "snaptokens", "splintr", "gigatoken", "tokie")
CACHE_OFF = "isotok with its cache off"


def slices(characters: int, count: int, text: str) -> list[str]:
    starts = range(0, min(len(text), 2 * characters * count), characters)
    return list(dict.fromkeys(text[start : start + characters] for start in starts))[:count]


def conversations(turns: int, count: int, text: str) -> list[Any]:
    contents = iter(slices(inputs.TURN_CHARACTERS, turns * count, text))
    return [inputs.conversation([next(contents) for _ in range(turns)]) for _ in range(count)]


def growing(text: str) -> list[Any]:
    other, messages = conversations(200, 2, text)
    return [other[:1], *(messages[:turns] for turns in range(1, len(messages) + 1))]


@dataclass(frozen=True)
class Call:
    title: str
    work: str
    """A maker or another job of `call_worker`; or `start` or `first-start`, a whole process."""
    arguments: Callable[[str], list[Any]]
    """Made of a language's text. Where a call is repeated, the first is not timed."""
    cells: str
    """Each as vocabulary/language."""
    peers: tuple[str, ...]
    """The reference is among them only where it comes near the best."""
    target: float = 0
    rival: str | None = None


SENTENCE = partial(slices, 40, 1)
CALLS = (
    Call("Start-up", "start", SENTENCE, "qwen3/en gemma3/en llama3_1/ru xlmr/ar", ENCODERS, 2),
    Call("Start-up, empty cache", "first-start", SENTENCE, "qwen3/en", (*ENCODERS, REFERENCE)),
    Call(
        "Start-up, filling the cache",
        "first-start",
        SENTENCE,
        "qwen3/en gemma3/en",
        (CACHE_OFF,),
        1 / 1.2,
        CACHE_OFF,
    ),
    Call("Unpickle", "unpickle", SENTENCE, "qwen3/en gemma3/zh", (TOKENIZERS_1, REFERENCE), 10),
    Call(
        "Offsets, 2,000 characters",
        "offsets",
        partial(slices, 2_000, 200),
        "qwen3/en qwen3/hi llama3_1/code gemma3/ar xlmr/ru",
        ("tokie",),
        2,
    ),
    Call(
        "`chunks`, 100,000 characters",
        "chunks",
        partial(slices, 100_000, 5),
        "qwen3/en qwen3/zh llama3_1/ru gemma3/ar",
        ENCODERS,
        2,
    ),
    Call(
        "`encode_chat`, 3 turns",
        "chat",
        partial(conversations, 3, 400),
        "qwen3/en llama3_1/ar",
        ENCODERS,
        2,
    ),
    Call(
        "`encode_chat`, 41 turns",
        "chat",
        partial(conversations, 41, 40),
        "qwen3/en llama3_1/ru",
        ENCODERS,
        2,
    ),
    Call(
        "`encode_chat`, growing to 200 turns", "chat", growing, "qwen3/en llama3_1/zh", ENCODERS, 4
    ),
    Call(
        "One padded text, arrays",
        "padded",
        partial(slices, 40, 5_000),
        "bert/en mbert/zh xlmr/ru",
        (TOKENIZERS_1, "fastokens", "tokie"),
        1.5,
    ),
    Call(
        "`stream.push`",
        "stream",
        partial(slices, 2_000, 100),
        "qwen3/en qwen3/hi llama3_1/zh gemma3/ar",
        (TOKENIZERS_1, "fastokens"),
        1.5,
    ),
    Call(
        "`encode`, 40 characters",
        "encode",
        partial(slices, 40, 20_000),
        "qwen3/en llama3_1/code gemma3/ru xlmr/zh",
        (*ENCODERS, "tiktoken"),
        1.5,
    ),
)


@dataclass
class Row:
    call: Call
    vocabulary: str
    language: str

    def __str__(self) -> str:
        return f"{self.call.title.replace('`', '')} {self.vocabulary} {self.language}"

    def measure(self, repeats: int, scratch: Path) -> Cell:
        self.scratch = scratch
        self.arguments = self.call.arguments(inputs.whole(self.language)[0])
        self.input = inputs.store(self.arguments)
        self.expected = self.reference_answers()
        warm_cache(self.source(OURS))
        libraries = (OURS, *self.call.peers)
        entries = {library: Entry() for library in libraries if applies(library, self.vocabulary)}
        cell = Cell(self.call.title, self.vocabulary, self.language, 0, entries)
        take_turns(
            cell, repeats, lambda library, _: partial(self.checked, library), self.call.rival
        )
        return cell

    def source(self, library: str) -> Path:
        if library == OURS:
            return inputs.vocabulary_folder(self.vocabulary)
        return inputs.file_for(library, self.vocabulary)

    def run_worker(self, library: str, work: str, saved: Path | None = None) -> dict[str, Any]:
        reference = interpreter(REFERENCE).parent.parent
        job = {
            "library": library,
            "work": work,
            "vocabulary": self.vocabulary,
            "source": self.source(library),
            "file": inputs.vocabulary_file(self.vocabulary),
            "input": self.input,
            "saved": saved,
            "our_packages": sysconfig.get_path("purelib"),
            "reference_packages": next(reference.glob("lib/*/site-packages")),
        }
        arguments = [json.dumps(job, default=str)]
        return outcome_of(run_pinned(interpreter(library), "benchmarks.call_worker", arguments))

    def saved(self, library: str, suffix: str) -> Path:
        path = self.scratch / f"{library}{suffix}"
        if not path.exists():
            self.run_worker(library, "save", path)
        return path

    def run_process(self, library: str) -> dict[str, Any]:
        variables = {}
        if library == CACHE_OFF:
            library, variables = OURS, {"ISOTOK_CACHE_MB": "0"}
        elif self.call.work == "first-start":
            variables = {"ISOTOK_CACHE_DIR": tempfile.mkdtemp(dir=self.scratch)}
        is_saved = library == "tokie" and self.call.work == "start"
        source = self.saved(library, ".tkz") if is_saved else self.source(library)
        python, arguments = interpreter(library), [library, str(source), self.arguments[0]]
        start = time.perf_counter()
        process = run_pinned(python, "benchmarks.startup", arguments, variables=variables)
        seconds = time.perf_counter() - start
        return {"first": seconds, "checksums": [checksum(outcome_of(process)["ids"])]}

    def run(self, library: str) -> dict[str, Any]:
        if self.call.work.endswith("start"):
            return self.run_process(library)
        saved = self.saved(library, ".pickle") if self.call.work == "unpickle" else None
        return self.run_worker(library, self.call.work, saved)

    def reference_answers(self) -> list[int]:
        """Kept between runs, under all that they depend on."""
        digest = hashlib.sha256(f"{self.call.work} {PEERS[REFERENCE].requirement}".encode())
        folder = inputs.vocabulary_folder(self.vocabulary)
        for file in (
            self.input,
            Path(call_worker.__file__),
            *sorted(folder.glob("tokenizer*.json")),
        ):
            digest.update(file.read_bytes())
        path = cache_folder("reference") / f"{digest.hexdigest()[:20]}.calls"
        return recorded(path, lambda: self.run(REFERENCE)["checksums"])

    def checked(self, library: str) -> dict[str, Any]:
        outcome = self.run(library)
        if "wrong" not in outcome:
            outcome["wrong"] = share_wrong(outcome["checksums"], self.expected)
        return outcome


ROWS = [Row(call, *cell.split("/")) for call in CALLS for cell in call.cells.split()]


def figure(cell: Cell, library: str) -> str:
    entry, seconds = cell.entries[library], cell.cost(library)
    if seconds is None:
        return entry.problem or NONE
    return duration(seconds) + (f" †{100 * entry.wrong:.3g}%" if entry.wrong else "")


def markdown(measured: list[tuple[Call, Cell]]) -> str:
    rows, missed = [], []
    for call, cell in measured:
        peer = call.rival or cell.best_peer() or list(cell.entries)[-1]
        ratio, target = cell.ratio(peer), f"{call.target:.2g}x" if call.target else NONE
        figures = [figure(cell, OURS), f"{peer}: {figure(cell, peer)}", times(ratio), target]
        rows.append([call.title, cell.vocabulary, cell.language, *figures])
        if ratio is None or ratio < call.target:
            place = f"{call.title} ({cell.vocabulary}, {cell.language})"
            missed.append(f"- {place}: {times(ratio)}, not {target}")
    header = ["Call", "Vocabulary", "Text", OURS, "Best peer", "Ratio", "Target"]
    verdict = "\n".join(["Targets missed:", "", *missed]) if missed else "No target is missed."
    legend = "† That share of the results differs from the reference's."
    return "\n\n".join([table(header, rows), legend, verdict])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calls", description=__doc__)
    only = "a regular expression for 'call vocabulary text', such as 'offsets.*qwen3 en'"
    parser.add_argument("--only", default="", metavar="PATTERN", help=only)
    add_repeats(parser)
    options = parser.parse_args()
    measured = []
    for row in matching(parser, options.only, ROWS):
        with tempfile.TemporaryDirectory() as scratch:
            cell = row.measure(options.repeats, Path(scratch))
        measured.append((row.call, cell))
        figures = ", ".join(f"{library} {figure(cell, library)}" for library in cell.entries)
        print(f"{row}: {figures}", file=sys.stderr)
        for library, entry in cell.entries.items():
            if entry.detail:
                print(f"  {library}: {entry.detail}", file=sys.stderr)
    print(f"{describe_machine()}. Repeats: {options.repeats}.\n\n{markdown(measured)}")
    if any(cell.ours_failed for _, cell in measured):
        sys.exit("isotok failed, or differed from the reference, in at least one row.")


if __name__ == "__main__":
    with_plain_errors(main)
