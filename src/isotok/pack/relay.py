"""Steps that begin and end in order, and whose middles run side by side.

    thread 1:  read 1 | encode 1 ........ | write 1 | read 3 | encode 3 ...
    thread 2:           read 2 | encode 2 ........ | write 2 | read 4 | ...

One thread takes a step all the way, so no core waits while another reads or writes.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

Step = TypeVar("Step")
Result = TypeVar("Result")


class Relay(Generic[Step, Result]):
    def __init__(
        self,
        steps: Iterator[Step],
        work: Callable[[Step], Result],
        finish: Callable[[Step, Result], None],
        threads: Callable[[Step], int],
    ) -> None:
        """`threads` says how many should be at work from this step on."""
        self._steps, self._work, self._finish, self._threads = steps, work, finish, threads
        self._taking = threading.Lock()
        self._helpers = ThreadPoolExecutor(sys.maxsize)
        self._at_work = 1
        self._has_failed = False
        # The end of the latest step. It holds the first error up to there.
        self._latest: Future[None] = Future()
        self._latest.set_result(None)

    def run(self) -> None:
        """Raises the error of the earliest step that has one, and finishes none after it."""
        with self._helpers:
            self._take_steps(is_helper=False)

    def _take_steps(self, is_helper: bool) -> None:
        while self._take_step(is_helper):
            pass

    def _keeps_working(self, step: Step, is_helper: bool) -> bool:
        """Calls one more helper, or lets this one go after its step."""
        wanted = self._threads(step)
        if self._at_work < wanted:
            self._at_work += 1
            self._helpers.submit(self._take_steps, is_helper=True)
        elif self._at_work > wanted and is_helper:
            self._at_work -= 1
            return False
        return True

    def _take_step(self, is_helper: bool) -> bool:
        before = self._latest
        own: Future[None] = Future()
        try:
            with self._taking:
                before, self._latest = self._latest, own
                step = None if self._has_failed else next(self._steps, None)
                goes_on = step is not None and self._keeps_working(step, is_helper)
            if step is None:
                before.result()
            else:
                result = self._work(step)
                before.result()
                self._finish(step, result)
        except BaseException as error:
            self._has_failed = True
            earlier = before.exception()
            own.set_exception(earlier or error)
            if earlier is None:
                raise
        else:
            own.set_result(None)
        own.result()
        return goes_on
