"""How far a long command has come: a bar on a terminal, and a line now and then in a log."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from isotok.cli.terminal import console, warn
from isotok.display import printable
from isotok.io.progress import Progress

_LOG_EVERY_SECONDS = 30


@contextmanager
def by_stage(*, announced: bool, in_bytes: bool = False) -> Iterator[Progress]:
    """Work that goes through named stages. If they are `announced`, a log gets a line for each."""
    from rich import progress as bars

    screen, pace, last_logged = console(stderr=True), _Pace(), time.monotonic()
    columns = [bars.TextColumn("{task.description}", markup=False), bars.BarColumn()]
    if in_bytes:
        columns += [bars.TextColumn("{task.fields[amount]}")]
    else:
        columns += [bars.TaskProgressColumn(), bars.TimeRemainingColumn()]
    disable = not screen.is_terminal
    with bars.Progress(*columns, console=screen, transient=True, disable=disable) as bar:
        task = bar.add_task("Starting", total=None, amount="")

        def show(stage: str, done: int, total: int) -> None:
            nonlocal last_logged
            if printable(stage) != bar.tasks[0].description:
                bar.reset(task, description=printable(stage), amount="")
                last_logged = time.monotonic()
                if disable and announced:
                    warn(f"{stage} ...")
            # `update` would take a total of None for no change.
            bar.tasks[0].total = total or None
            amount = pace.describe(done, total) if in_bytes else f"{done / (total or 1):.0%}"
            bar.update(task, completed=done, amount=amount)
            if disable and total and time.monotonic() - last_logged >= _LOG_EVERY_SECONDS:
                warn(f"{stage}: {amount}")
                last_logged = time.monotonic()

        yield show


class _Pace:
    """Speed over the last minute or more, since Ray's shards finish in bursts."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque()

    def describe(self, done: int, total: int) -> str:
        now = time.monotonic()
        self._samples.append((now, done))
        while len(self._samples) > 1 and now - self._samples[1][0] > 60:
            self._samples.popleft()
        then, done_then = self._samples[0]
        amount = f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
        if done == done_then or now == then:
            return amount
        speed = (done - done_then) / (now - then)
        left = timedelta(seconds=round((total - done) / speed))
        return f"{amount}, {speed / 1e6:,.1f} MB/s, {left} left"
