import math
import sys
import time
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


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    from rich import progress

    with progress.Progress(
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def _progress_log() -> Iterator[Callable[[int, int], None]]:
    """A line now and then, for a job whose output goes to a file."""
    then, done_then = time.monotonic(), 0

    def log(done: int, total: int) -> None:
        nonlocal then, done_then
        now = time.monotonic()
        if now - then >= _LOG_EVERY_SECONDS and done > done_then:
            speed = (done - done_then) / (now - then)
            left = timedelta(seconds=round((total - done) / speed))
            warn(
                f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB, {speed / 1e6:,.1f} MB/s, {left} left"
            )
            then, done_then = now, done

    yield log
