"""How far a long command has come: a bar on a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from isotok.cli.terminal import console, warn
from isotok.display import printable
from isotok.io.progress import Progress

if TYPE_CHECKING:
    from rich.progress import Task

_LOG_EVERY_SECONDS = 30


@contextmanager
def by_stage(*, announced: bool, in_bytes: bool = False) -> Iterator[Progress]:
    """Work that goes through named stages. If they are `announced`, a log gets a line for each."""
    from rich import progress as bars

    screen, last_logged = console(stderr=True), time.monotonic()
    columns = [bars.TextColumn("{task.description}", markup=False), bars.BarColumn()]
    if in_bytes:
        columns += [bars.TextColumn("{task.fields[amount]}")]
    else:
        columns += [bars.TaskProgressColumn(), bars.TimeRemainingColumn()]
    disable = not screen.is_terminal
    with bars.Progress(*columns, console=screen, transient=True, disable=disable) as bar:
        bar.speed_estimate_period = 60  # Ray's shards finish in bursts.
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
            bar.update(task, completed=done)
            amount = _bytes_done(bar.tasks[0]) if in_bytes else f"{done / (total or 1):.0%}"
            bar.update(task, amount=amount)
            if disable and total and time.monotonic() - last_logged >= _LOG_EVERY_SECONDS:
                warn(f"{stage}: {amount}")
                last_logged = time.monotonic()

        yield show


def _bytes_done(task: "Task") -> str:
    amount = f"{task.completed / 1e6:,.0f} of {(task.total or 0) / 1e6:,.0f} MB"
    if not task.speed or task.time_remaining is None:
        return amount
    return f"{amount}, {task.speed / 1e6:,.1f} MB/s, {timedelta(seconds=task.time_remaining)} left"
