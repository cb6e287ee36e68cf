"""One measurement, in a process of its own: a job as JSON in, the outcome as JSON out."""

import ctypes
import gc
import json
import os
import pickle
import signal
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import kernels, words
from benchmarks.adapters import ADAPTERS, Adapter

Job = dict[str, Any]
Outcome = dict[str, Any]

MEMORY_MEGABYTES = 100
TOUCHED_BYTES = 256 << 20
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}


def read(job: Job, batch: int = 0) -> Any:
    """New objects each time: a `str` that was encoded before carries a UTF-8 copy of itself."""
    return pickle.loads(Path(job["inputs"][batch]).read_bytes())[:: job["stride"]]


def await_turn(call: Callable[[Any], Any], trifle: Any) -> None:
    # Libraries import and set up on their first call; `calls` times that, as start-up.
    call(trifle)
    print("ready", flush=True)
    sys.stdin.read()
    # A virtual machine may hand memory that has been free for a second or two back to its host.
    # The first library of a round would pay for getting it again, and the others would not.
    np.ones(TOUCHED_BYTES, np.uint8)


def id_checksums(rows: Iterable[Any]) -> list[int]:
    return [zlib.crc32(np.ascontiguousarray(row, dtype=np.uint32).data) for row in rows]


def text_checksums(texts: Iterable[str]) -> list[int]:
    return [zlib.crc32(text.encode()) for text in texts]


def timed(job: Job, call: Callable[[Any], Any], argument: Any) -> tuple[float, Any]:
    gc.collect()
    # With no handler the alarm ends the process, even in the middle of native code.
    signal.alarm(job["cap_seconds"])
    clock = CLOCKS[job["clock"]]
    start = clock()
    result = call(argument)
    seconds = clock() - start
    signal.alarm(0)
    return seconds, result


def encode_passes(
    job: Job, call: Callable[[list[str]], Any], rows: Callable[[Any], Iterable[Any]]
) -> Outcome:
    await_turn(call, ["x"])
    first, result = timed(job, call, read(job))
    outcome: Outcome = {"first": first, "checksums": [id_checksums(rows(result))]}
    del result
    if job["warm_pass"]:
        outcome["warm"], result = timed(job, call, read(job))
        outcome["checksums"].append(id_checksums(rows(result)))
    return outcome


def batch(adapter: Adapter, job: Job) -> Outcome:
    return encode_passes(job, adapter.batch, adapter.rows)


def lines(adapter: Adapter, job: Job) -> Outcome:
    return encode_passes(job, lambda texts: [adapter.line(text) for text in texts], iter)


def decode_pass(job: Job, call: Callable[[list[Any]], Any], rows: list[Any]) -> Outcome:
    await_turn(call, [rows[0][:1]])
    first, texts = timed(job, call, rows)
    return {"first": first, "checksums": [text_checksums(texts)]}


def read_arrays(job: Job) -> list[Any]:
    return [np.frombuffer(row, dtype=np.uint32).copy() for row in read(job)]


def decode_lists(adapter: Adapter, job: Job) -> Outcome:
    return decode_pass(job, adapter.decode_lists, [row.tolist() for row in read_arrays(job)])


def decode_arrays(adapter: Adapter, job: Job) -> Outcome:
    return decode_pass(job, adapter.decode_arrays, read_arrays(job))


def resident_megabytes() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def steady(adapter: Adapter, job: Job) -> Outcome:
    """The first batch is a first pass, so its time is left out."""
    await_turn(adapter.batch, ["x"])
    # What loading left need not be looked through before every batch.
    gc.freeze()
    seconds, checksums = [], []
    for index in range(len(job["inputs"])):
        took, result = timed(job, adapter.batch, read(job, index))
        seconds.append(took)
        checksums += id_checksums(adapter.rows(result))
        del result
    # Otherwise the freed texts would count as the library's.
    ctypes.CDLL(None).malloc_trim(0)
    return {"first": sum(seconds[1:]), "megabytes": resident_megabytes(), "checksums": [checksums]}


def memory(adapter: Adapter, job: Job) -> Outcome:
    """Resident size after each tenth of the text. Only the first megabyte's ids are checked."""
    await_turn(adapter.batch, ["x"])
    checksums = id_checksums(adapter.rows(adapter.batch(read(job))))
    resident = []
    signal.alarm(job["cap_seconds"])
    for index in range(1, MEMORY_MEGABYTES):
        adapter.batch(words.megabyte(index))
        if (index + 1) % (MEMORY_MEGABYTES // 10) == 0:
            resident.append(resident_megabytes())
    return {"resident": resident, "checksums": [checksums]}


def save_ids(adapter: Adapter, job: Job) -> Outcome:
    """Not a measurement: writes the ids that the decode suites start from."""
    rows = adapter.rows(adapter.batch(read(job)))
    packed = [np.array(row, dtype=np.uint32).tobytes() for row in rows]
    unfinished = Path(job["output"] + ".part")
    unfinished.write_bytes(pickle.dumps(packed))
    unfinished.replace(job["output"])
    return {}


WORK = {
    work.__name__: work
    for work in (batch, steady, lines, decode_lists, decode_arrays, memory, save_ids)
}


def main() -> None:
    job = json.loads(sys.argv[1])
    adapter = ADAPTERS[job["library"]](job["vocabulary"], job["threads"])
    if job["kernels"]:
        adapter.tokenizer = kernels.with_set(adapter.tokenizer, job["kernels"])
    print("loaded", flush=True)
    print(json.dumps(WORK[job["work"]](adapter, job)), flush=True)
    # Freeing a vocabulary token by token only keeps the next library waiting.
    os._exit(0)


if __name__ == "__main__":
    main()
