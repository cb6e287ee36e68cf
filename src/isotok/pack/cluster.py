"""Runs units on Ray. A unit that is run twice writes the same bytes, so retrying is safe."""

import logging
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from types import ModuleType
from typing import Any

from isotok.errors import InputError, IsotokError, SourceError
from isotok.extras import require
from isotok.pack.local import pack_threads
from isotok.pack.manifest import Shard
from isotok.pack.units import Job, Stop, Unit, Unwatched, run_unit
from isotok.tokenizer import Tokenizer

_RETRIES = 5
_PAUSE_SECONDS = 1
# Enough to keep a large cluster busy, without the driver holding a task for every unit.
_MOST_IN_FLIGHT = 4096
_LOCAL_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name this holds on Linux too: Ray then uses the loopback address, and does not
    # look for its own by opening a socket towards a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def run_units(
    job: Job,
    units: Sequence[Unit],
    tokenizer: Tokenizer,
    report: Callable[[int], None],
    cores: int | None,
    address: str | None,
) -> Generator[Shard | Stop, None, None]:
    """Each unit's shard, in order."""
    with _connected(cores, address) as ray:
        # Python objects in the store are rebuilt for each task, so the tokenizer goes as bytes.
        shared = ray.put(job), ray.put(pickle.dumps(tokenizer))
        task = ray.remote(num_cpus=1, max_retries=_RETRIES, retry_exceptions=[OSError])(_work)
        waiting = (task.remote(*shared, unit) for unit in units)
        in_flight = deque(islice(waiting, _MOST_IN_FLIGHT))
        done = 0
        try:
            report(done)
            for unit in units:
                shard = _result(ray, in_flight[0], unit)
                in_flight.popleft()
                in_flight.extend(islice(waiting, 1))
                done += sum(part.size for part in unit.parts)
                report(done)
                yield shard
        finally:
            for reference in in_flight:
                ray.cancel(reference)


def _work(job: Job, pickled_tokenizer: bytes, unit: Unit) -> Shard | Stop | Exception:
    try:
        return run_unit(job, unit, _tokenizer(pickled_tokenizer), Unwatched())
    except OSError:
        # Ray tries again at once, too soon for a store or a network that has faltered.
        time.sleep(_PAUSE_SECONDS)
        raise
    except IsotokError as error:
        # Raised here, it would reach the user wrapped in a traceback.
        return error


@lru_cache(maxsize=1)
def _tokenizer(pickled: bytes) -> Tokenizer:
    tokenizer: Tokenizer = pickle.loads(pickled)
    return tokenizer


def _result(ray: ModuleType, reference: Any, unit: Unit) -> Shard | Stop:
    try:
        # Left to wait by itself, Ray would look for Ctrl-C only once a second.
        while not ray.wait([reference], timeout=0.1)[0]:
            pass
        result: Shard | Stop | Exception = ray.get(reference)
    except ray.exceptions.RayError as error:
        if isinstance(failure := getattr(error, "cause", None), OSError):
            raise failure from None
        cause = str(error).strip().rpartition("\n")[2]
        raise SourceError(
            f"Ray could not make shard {unit.name} ({cause}); check that every node has this "
            "isotok and enough memory, and run the same command again, which resumes."
        ) from error
    if isinstance(result, Exception):
        raise result
    return result


@contextmanager
def _connected(cores: int | None, address: str | None) -> Iterator[ModuleType]:
    """The Ray that the program uses already, or the one at `address`, or a new local one."""
    ray = require("ray", extra="ray", purpose="The Ray engine")
    if ray.is_initialized():
        if address:
            raise InputError("this program is connected to Ray already; leave the address out.")
        yield ray
        return
    try:
        _start(ray, pack_threads(cores), address)
        yield ray
    finally:
        ray.shutdown()


def _start(ray: ModuleType, cores: int, address: str | None) -> None:
    try:
        if address in (None, "local"):
            _start_local(ray, cores)
        else:
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:
        # Ray reports a start that timed out as a plain Exception.
        raise SourceError(
            f"cannot use Ray at {address or 'this machine'} ({error}); "
            "check it and try again, or use --engine local."
        ) from error


def _start_local(ray: ModuleType, cores: int) -> None:
    from unittest import mock

    with (
        # Stopped halfway, Ray leaves some of its processes running.
        _interrupt_deferred(),
        mock.patch.dict(os.environ, _LOCAL_ONLY),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and usage statistics off, this process asks the cloud metadata
        # address which provider it runs on. Ray has no option against that; tasks don't need it.
        mock.patch("ray._private.node.Node.start_api_server"),
        # The autoscaler has no nodes to add here, and Ray waits a second for it to stop.
        mock.patch("ray._private.node.Node.start_monitor"),
    ):
        ray.init(
            address="local",
            num_cpus=cores,
            # Given these, Ray does not detect accelerators, which for TPUs reads cloud metadata.
            num_gpus=0,
            resources={"TPU": 0},
            object_store_memory=200 << 20,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Ctrl-C takes effect when the block ends."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, frame: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            signal.raise_signal(signal.SIGINT)
