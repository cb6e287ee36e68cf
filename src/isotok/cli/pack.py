import math
from functools import partial
from typing import Annotated, Literal

import typer

import isotok
from isotok.cli import options, progress
from isotok.cli.terminal import warn
from isotok.display import counted, printable
from isotok.errors import InputError


def run(
    source: options.Source,
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help=options.CORPUS_HELP),
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", help="The folder for the shards.")
    ],
    layout: Annotated[
        Literal["npy", "megatron", "parquet"],
        typer.Option("--format", help="How the shards are stored."),
    ] = "npy",
    field: options.Field = None,
    input_format: options.InputFormat = None,
    eos: Annotated[
        bool, typer.Option("--eos", help="Append the tokenizer's end token to each document.")
    ] = False,
    eos_token: Annotated[
        str | None, typer.Option(metavar="TOKEN", help="Append this token to each document.")
    ] = None,
    add_special_tokens: options.AddSpecialTokens = False,
    parse_special: options.ParseSpecial = False,
    skip_bad: options.SkipBad = False,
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
    from isotok.io import uris
    from isotok.pack import write

    if not 0 < shard_mb * 1e6 < math.inf:
        raise InputError(f"--shard-mb takes a finite size above 0, not {shard_mb:g}.")
    tokenizer = isotok.load(source, revision=revision, pattern=pattern)
    with progress.by_stage(announced=False, in_bytes=True) as show:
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
            progress=partial(show, "Packing"),
        )
    if manifest["skipped_count"]:
        warn(f"left out {counted(manifest['skipped_count'], 'bad record')}; see manifest.json.")
    shards = sum(bool(shard["files"]) for shard in manifest["shards"])
    print(
        f"{counted(manifest['documents'], 'document')}, {counted(manifest['tokens'], 'token')}, "
        f"{counted(shards, 'shard')} in {printable(uris.without_secrets(output))}"
    )
