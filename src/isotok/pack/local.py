"""Runs units on this machine's cores."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait

from isotok.pack.units import Job, Outcome, Outcomes, Unit, Watcher, run_unit
from isotok.threads import thread_count
from isotok.tokenizer import Tokenizer

# Each thread has its own piece cache, and each unit its buffers. More would pass 1 GB.
_MOST_THREADS = 12
_MOST_UNITS = 4
# Arrow holds about three copies of a Parquet page.
_MOST_PAGE_BYTES = 96_000_000


def pack_threads(wanted: int | None) -> int:
    return min(thread_count(None), _MOST_THREADS) if wanted is None else thread_count(wanted)


class _Crew(Watcher):
    """Shares the threads among the units that are left, and adds up their progress."""

    def __init__(self, threads: int, at_once: int, units: int) -> None:
        self.is_stopped = False
        self.stored_bytes = 0
        self._threads, self._at_once, self._units_left = threads, at_once, units
        self._lock = threading.Lock()

    def advance(self, stored_bytes: int = 0) -> None:
        if self.is_stopped:
            raise CancelledError
        with self._lock:
            self.stored_bytes += stored_bytes

    def threads(self) -> int:
        return self._threads // min(self._at_once, self._units_left)

    def run(self, job: Job, unit: Unit, tokenizer: Tokenizer) -> Outcome:
        try:
            return run_unit(job, unit, tokenizer, self)
        finally:
            with self._lock:
                self._units_left -= 1


def run_units(job: Job, units: Sequence[Unit], tokenizer: Tokenizer, threads: int) -> Outcomes:
    """Each unit's shard, in order. Several are made at a time, since reading one is serial."""
    page_bytes = max(part.page_bytes for unit in units for part in unit.parts)
    at_once = min(threads, _MOST_UNITS, _MOST_PAGE_BYTES // (page_bytes + 1) or 1)
    crew = _Crew(threads, at_once, len(units))
    pool = ThreadPoolExecutor(at_once)
    try:
        for future in [pool.submit(crew.run, job, unit, tokenizer) for unit in units]:
            while not wait([future], timeout=0.1).done:
                yield crew.stored_bytes
            yield future.result()
    finally:
        crew.is_stopped = True
        pool.shutdown(cancel_futures=True)
