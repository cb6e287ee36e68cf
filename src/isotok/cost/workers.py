"""Work in threads that does not hold up Ctrl-C."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# For work that mostly waits for the network.
DOWNLOAD_WORKERS = 10


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Generator[Result, None, None]:
    """The results in order. After an error or Ctrl-C, what has begun is not waited for."""
    pool = ThreadPoolExecutor(workers)
    try:
        waiting = deque(pool.submit(work, item) for item in items)
        while waiting:
            # On Windows, Ctrl-C does not end a wait.
            if wait([waiting[0]], timeout=0.1).done:
                yield waiting.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
