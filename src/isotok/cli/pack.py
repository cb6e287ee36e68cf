import math
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Annotated, Literal

import typer

import isotok
from isotok.cli import corpus_options, options
from isotok.cli.terminal import console, printable, warn
from isotok.display import counted
from isotok.errors import InputError

_LOG_EVERY_SECONDS = 30


def run(
    source: options.Source,
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="Files, folders or globs: text, JSONL, Parquet."),
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="The folder for the shards.")
    ],
    layout: Annotated[
        Literal["npy", "megatron", "parquet"],
        typer.Option("--format", help="How the shards are stored."),
    ] = "npy",
    field: corpus_options.Field = "text",
    input_format: corpus_options.InputFormat = None,
    eos: Annotated[
        bool, typer.Option("--eos", help="Append the tokenizer's end token to each document.")
    ] = False,
    eos_token: Annotated[
        str | None, typer.Option(metavar="TOKEN", help="Append this token to each document.")
    ] = None,
    add_special_tokens: options.AddSpecialTokens = False,
    parse_special: options.ParseSpecial = False,
    skip_bad: corpus_options.SkipBad = False,
    shard_mb: Annotated[
        float, typer.Option(metavar="MB", help="How much stored input makes one shard.")
    ] = 256,
    engine: Annotated[Literal["local", "ray"], typer.Option(help="Where the work runs.")] = "local",
    address: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="A Ray cluster to use in place of a local one."),
    ] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many local cores to use.")
    ] = None,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Encode a corpus into training shards. Run it again to resume."""
    from isotok.pack import storage, write

    if not 0 < shard_mb < math.inf:
        raise InputError(f"--shard-mb takes a size above 0, not {shard_mb:g}.")
    tokenizer = isotok.load(source, revision=revision, pattern=pattern)
    with _progress_bar() if sys.stderr.isatty() else _progress_log() as progress:
        manifest = write(
            tokenizer,
            inputs,
            output,
            format=layout,
            field=field,
            input_format=input_format,
            eos=eos if eos_token is None else eos_token,
            add_special_tokens=add_special_tokens,
            parse_special=parse_special,
            skip_bad=skip_bad,
            shard_bytes=round(shard_mb * 1e6),
            engine=engine,
            address=address,
            threads=threads,
            progress=progress,
        )
    if manifest["skipped_count"]:
        warn(f"left out {counted(manifest['skipped_count'], 'bad record')}; see manifest.json.")
    shards = sum(bool(shard["files"]) for shard in manifest["shards"])
    print(
        f"{counted(manifest['documents'], 'document')}, {counted(manifest['tokens'], 'token')}, "
        f"{counted(shards, 'shard')} in {printable(storage.without_secrets(output))}"
    )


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


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    from rich.progress import BarColumn, Progress

    pace = _Pace()
    columns = BarColumn(), "{task.description}"
    with Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(
            task, completed=done, total=total, description=pace.describe(done, total)
        )


@contextmanager
def _progress_log() -> Iterator[Callable[[int, int], None]]:
    """A line now and then, for a job whose output goes to a file."""
    pace, logged = _Pace(), time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal logged
        line = pace.describe(done, total)
        if time.monotonic() - logged >= _LOG_EVERY_SECONDS:
            warn(line)
            logged = time.monotonic()

    yield log
