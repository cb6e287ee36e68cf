"""Runs units on Ray. A unit that is run twice writes the same bytes, so retrying is safe."""

import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from itertools import islice
from types import ModuleType
from typing import Any

from isotok.errors import InputError, IsotokError, SourceError
from isotok.extras import require
from isotok.pack.units import Job, Outcome, Outcomes, Unit, Watcher, run_unit
from isotok.tokenizer import Tokenizer

_RETRIES = 5
_PAUSE_SECONDS = 1
# Enough to keep a large cluster busy, without the driver holding a task for every unit.
_MOST_IN_FLIGHT = 4096
_unpickled = lru_cache(maxsize=1)(pickle.loads)


def run_units(
    job: Job, units: Sequence[Unit], tokenizer: Tokenizer, cores: int, address: str | None
) -> Outcomes:
    """On the Ray that the program uses already, or the one at `address`, or a new local one."""
    # Python objects in Ray's store are rebuilt for each task, so the tokenizer goes as bytes.
    work = job, units, pickle.dumps(tokenizer)
    ray = sys.modules.get("ray")
    if ray and ray.is_initialized():
        if address:
            raise InputError("this program is connected to Ray already; leave the address out.")
        return run_tasks(ray, *work)
    return _from_driver((address, cores, work))


def _from_driver(request: object) -> Outcomes:
    """Through `ray_driver`, which shuts Ray down once nobody reads what it writes."""
    if not find_spec("ray"):
        require("ray", extra="ray", purpose="The Ray engine")
    driver = subprocess.Popen(
        [sys.executable, "-P", "-m", "isotok.pack.ray_driver"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        # Out of reach of Ctrl-C: stopped while it starts, Ray leaves processes running.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert driver.stdin and driver.stdout
    try:
        with driver.stdout, suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):
            with driver.stdin:
                pickle.dump(request, driver.stdin)
            while True:
                yield pickle.load(driver.stdout)
    finally:
        driver.wait()
    raise SourceError(
        f"Ray's driver ended with status {driver.returncode}; run the same command again, which "
        "resumes, or use --engine local."
    )


def run_tasks(ray: ModuleType, job: Job, units: Sequence[Unit], tokenizer: bytes) -> Outcomes:
    shared = ray.put(job), ray.put(tokenizer)
    task = ray.remote(num_cpus=1, max_retries=_RETRIES, retry_exceptions=[OSError])(_work)
    waiting = (task.remote(*shared, unit) for unit in units)
    in_flight = deque(islice(waiting, _MOST_IN_FLIGHT))
    try:
        for unit in units:
            while not ray.wait([in_flight[0]], timeout=0.1)[0]:
                yield 0
            in_flight.extend(islice(waiting, 1))
            yield _result(ray, in_flight.popleft(), unit)
    finally:
        for reference in in_flight:
            ray.cancel(reference)


def _work(job: Job, tokenizer: bytes, unit: Unit) -> Outcome | Exception:
    try:
        return run_unit(job, unit, _unpickled(tokenizer), Watcher())
    except OSError:
        # Ray tries again at once, too soon for a store or a network that has faltered.
        time.sleep(_PAUSE_SECONDS)
        raise
    except IsotokError as error:
        # Raised here, it would reach the user wrapped in a traceback.
        return error


def _result(ray: ModuleType, reference: Any, unit: Unit) -> Any:
    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        if isinstance(failure := getattr(error, "cause", None), OSError):
            return failure
        cause = str(error).strip().rpartition("\n")[2]
        return SourceError(
            f"Ray could not make shard {unit.name} ({cause}); check that every node has this "
            "isotok and enough memory, and run the same command again, which resumes."
        )
