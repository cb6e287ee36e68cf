"""One measurement, in a process of its own: a job as JSON in, the outcome as JSON out."""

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

from benchmarks import words
from benchmarks.adapters import ADAPTERS, Adapter

Job = dict[str, Any]
Outcome = dict[str, Any]

MEMORY_MEGABYTES = 100


def read(job: Job) -> Any:
    """New objects each time: a `str` that was encoded before carries a UTF-8 copy of itself."""
    return pickle.loads(Path(job["input"]).read_bytes())[:: job["stride"]]


def id_checksums(rows: Iterable[Any]) -> list[int]:
    return [zlib.crc32(np.ascontiguousarray(row, dtype=np.uint32).data) for row in rows]


def text_checksums(texts: Iterable[str]) -> list[int]:
    return [zlib.crc32(text.encode()) for text in texts]


def timed(job: Job, call: Callable[[Any], Any], argument: Any) -> tuple[float, Any]:
    gc.collect()
    # With no handler the alarm ends the process, even in the middle of native code.
    signal.alarm(job["cap_seconds"])
    start = time.perf_counter()
    result = call(argument)
    seconds = time.perf_counter() - start
    signal.alarm(0)
    return seconds, result


def encode_passes(
    job: Job, call: Callable[[list[str]], Any], rows: Callable[[Any], Iterable[Any]]
) -> Outcome:
    # Libraries import and set up on their first call; `calls` times that, as start-up.
    call(["x"])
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
    call([rows[0][:1]])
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


def memory(adapter: Adapter, job: Job) -> Outcome:
    """Resident size after each tenth of the text. Only the first megabyte's ids are checked."""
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
    work.__name__: work for work in (batch, lines, decode_lists, decode_arrays, memory, save_ids)
}


def main() -> None:
    job = json.loads(sys.argv[1])
    adapter = ADAPTERS[job["library"]](job["vocabulary"], job["threads"])
    print("loaded", flush=True)
    print(json.dumps(WORK[job["work"]](adapter, job)))


if __name__ == "__main__":
    main()
