from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from isotok.cli import progress
from isotok.cli.options import TOKENIZER_HELP, check_report_folder
from isotok.cli.terminal import print_json
from isotok.errors import InputError
from isotok.io.wildcards import expanded

if TYPE_CHECKING:
    from isotok.cost.rerun import Stored

_DIFFERENCES_SHOWN = 20


def _option(name: str, metavar: str, text: str, *aliases: str) -> object:
    return typer.Option(name, *aliases, metavar=metavar, help=text, show_default=False)


def run(
    corpora: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CORPUS]...",
            help="A folder of aligned files (en.txt, hi.txt ...) or of locale files (en.json ...); "
            "a CSV, TSV, xlsx, JSON, JSONL or Parquet table with a column for each language, or "
            "with id, lang and text; or flores+, in22-gen, ntrex or built-in"
            " (the default: 60 model-written sentences).",
        ),
    ] = None,
    tokenizers: Annotated[
        list[str] | None,
        _option("--tokenizer", "TOKENIZER", f"{TOKENIZER_HELP} Repeat it to compare.", "-t"),
    ] = None,
    preset: Annotated[
        str | None, _option("--preset", "NAME", "A set of tokenizers and languages: indic.")
    ] = None,
    baseline: Annotated[
        str, _option("--baseline", "LANG", "The language to compare with; English by default.")
    ] = "en",
    langs: Annotated[
        list[str] | None, _option("--langs", "A,B", "Measure only these, and the baseline.")
    ] = None,
    limit: Annotated[int | None, _option("--limit", "N", "Take only the first N rows.")] = None,
    prices: Annotated[
        list[str] | None,
        _option("--price", "TOKENIZER=AMOUNT", "A price per million tokens. Repeat it to compare."),
    ] = None,
    shares: Annotated[
        list[str] | None,
        _option(
            "--share", "LANG=N,...", "Each language's share of your traffic, for a weighted total."
        ),
    ] = None,
    volume: Annotated[
        int | None, _option("--volume", "N", "Price N sentences (rows); a million by default.")
    ] = None,
    context: Annotated[
        int | None, _option("--context", "N", "Show how much fits in a window of N tokens.")
    ] = None,
    spot: Annotated[
        int | None, _option("--spot", "N", "Show sentence N in tokens; by default a typical one.")
    ] = None,
    nfc: Annotated[
        bool | None,
        typer.Option(
            "--nfc/--no-nfc",
            help="Put the text in NFC before counting, as --preset indic does. By default it is "
            "counted as given, or with --check as it was before.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[
        Path | None, _option("--out", "DIR", "Write report.html, JSON, CSV and Markdown here.")
    ] = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Write nothing, and fail if the results in --out differ."),
    ] = False,
    cross_check: Annotated[
        bool,
        typer.Option(
            "--cross-check/--no-cross-check",
            help="Recount with the reference libraries that are installed. On by default.",
            show_default=False,
        ),
    ] = True,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print token_cost.json in place of the tables.")
    ] = False,
) -> None:
    """Compare what the same sentences cost, in tokens, in each language."""
    from huggingface_hub.utils.tqdm import disable_progress_bars

    from isotok import cost
    from isotok.cli.cost_table import print_report, say
    from isotok.cost.rerun import counted_in_nfc

    stored = _stored(out, check)
    if check and stored and nfc is None:
        nfc = counted_in_nfc(stored)
    # The hub would draw a bar of its own over ours for every file.
    with disable_progress_bars(), progress.by_stage(announced=False) as show:
        report = cost.measure(
            expanded(corpora or ()),
            tokenizers or (),
            preset=preset,
            baseline=baseline,
            langs=_split(langs),
            limit=limit,
            prices=_amounts("price", prices or (), "TOKENIZER=AMOUNT", "o200k_base=2.50"),
            shares=_amounts("share", _split(shares), "LANG=N", "en=70,hi=30"),
            volume=volume,
            context=context,
            spot=spot,
            nfc=nfc,
            cross_check=cross_check,
            progress=show,
        )
    changes = [] if stored is None else cost.differences(stored, report)
    # The files come first, so that a reader that closes the pipe early does not cost the report.
    written = cost.write_report(report, out) if out and not check else []
    if as_json:
        print_json(report.to_dict())
    else:
        print_report(report)
    for line in [*(() if stored is None else _verdict(changes)), *_closing(written, out)]:
        say(line, stderr=as_json)
    if check and changes:
        raise typer.Exit(1)


def _stored(out: Path | None, check: bool) -> "Stored | None":
    """The earlier results, read before the run so that a fault costs no waiting."""
    from isotok.cost import read_stored

    check_report_folder(out)
    stored = read_stored(out) if out else None
    if check and stored is None:
        where = f"{out} holds none" if out else "name its folder with --out"
        raise InputError(f"--check compares with an earlier token_cost.json; {where}.")
    return stored


def _split(arguments: Sequence[str] | None) -> list[str]:
    return [item for part in arguments or () for item in part.split(",") if item.strip()]


def _amounts(option: str, arguments: Sequence[str], form: str, example: str) -> dict[str, float]:
    amounts: dict[str, float] = {}
    for argument in arguments:
        name, _, text = argument.rpartition("=")
        try:
            amount = float((text.removesuffix("%") if option == "share" else text) if name else "")
        except ValueError:
            raise InputError(
                f"--{option} {argument} is not {form}; write it like {example}."
            ) from None
        if name in amounts:
            raise InputError(f"There are two {option}s for {name}; give one.")
        amounts[name] = amount
    return amounts


def _verdict(changes: Sequence[str]) -> list[str]:
    if not changes:
        return ["IDENTICAL to the earlier token_cost.json."]
    lines = [f"  {change}" for change in changes[:_DIFFERENCES_SHOWN]]
    if more := len(changes) - len(lines):
        lines.append(f"  and {more:,} more.")
    return ["DIFFERENT from the earlier token_cost.json:", *lines]


def _closing(written: Sequence[Path], out: Path | None) -> list[str]:
    if written:
        return [f"Wrote {written[0]}, with {', '.join(path.name for path in written[1:])}."]
    return [] if out else ["Add --out DIR for the full report, with intervals, causes and charts."]
