import json
import math
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import isotok
from isotok.cli import options, progress
from isotok.cli.terminal import warn
from isotok.display import counted, printable
from isotok.errors import InputError
from isotok.tokenizer import core_of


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
    chat: Annotated[
        bool,
        typer.Option("--chat", help="Read conversations from messages, and store their loss mask."),
    ] = False,
    chat_template: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A Jinja file, or the name of one of the templates."),
    ] = None,
    chat_variables: Annotated[
        str | None,
        typer.Option(metavar="JSON", help='For the template, as in {"enable_thinking": false}.'),
    ] = None,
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
    from isotok.corpus.tables import read_text
    from isotok.io import uris
    from isotok.pack import write

    if not 0 < shard_mb * 1e6 < math.inf:
        raise InputError(f"--shard-mb takes a finite size above 0, not {shard_mb:g}.")
    tokenizer = isotok.load(source, revision=revision, pattern=pattern)
    if (
        chat_template is not None
        and chat_template not in core_of(tokenizer).skeleton.config.chat_templates
    ):
        chat_template = read_text(Path(chat_template))
    with progress.by_stage(announced=False, in_bytes=True) as show:
        manifest = write(
            tokenizer,
            inputs,
            output,
            format=layout,
            field=field,
            input_format=input_format,
            chat=chat,
            chat_template=chat_template,
            chat_variables=_variables(chat_variables),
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
    noun = "conversation" if chat else "document"
    print(
        f"{counted(manifest['documents'], noun)}, {counted(manifest['tokens'], 'token')}, "
        f"{counted(shards, 'shard')} in {printable(uris.without_secrets(output))}"
    )


def _variables(given: str | None) -> dict[str, Any] | None:
    if given is None:
        return None
    with suppress(ValueError, RecursionError):
        if isinstance(variables := json.loads(given), dict):
            return variables
    raise InputError(
        """--chat-variables takes a JSON object, as in '{"enable_thinking": false}'."""
    )
