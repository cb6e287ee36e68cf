import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from isotok.cli import options
from isotok.cli.terminal import print_json, warn
from isotok.display import counted, first_few, printable
from isotok.errors import InputError
from isotok.tokenizer import load

if TYPE_CHECKING:
    from isotok.morphscore import Score

_LINES_NAMED = 10


def run(
    sources: Annotated[
        list[str],
        typer.Option(
            "--tokenizer",
            "-t",
            metavar="TOKENIZER",
            help=f"{options.TOKENIZER_HELP} Repeat it to compare.",
        ),
    ],
    gold_file: Annotated[
        Path,
        typer.Argument(
            metavar="GOLD",
            help="A TSV or CSV file of words and their morphemes, or lines like un+break+able.",
        ),
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each tokenizer.")
    ] = False,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Score the token boundaries inside words against gold morphemes.

    Each word is encoded after a space.
    """
    from isotok import morphscore

    if len(sources) > 1 and (revision or pattern):
        raise InputError("--revision and --pattern describe one tokenizer; score it on its own.")
    gold = morphscore.read_gold(gold_file)
    scores = {
        source: morphscore.score(load(source, revision=revision, pattern=pattern), gold)
        for source in sources
    }
    if skipped := gold.skipped_lines:
        named = first_few(list(map(str, skipped)), _LINES_NAMED)
        lines = counted(len(skipped), "line")
        warn(f"Left out {lines} whose morphemes do not spell the word: {named}")
    if as_json:
        for source, score in scores.items():
            ratios = {"precision": score.precision, "recall": score.recall, "f1": score.f1}
            counts = dataclasses.asdict(score)
            print_json({"tokenizer": source, **ratios, **counts, "skipped_lines": skipped})
    elif len(scores) > 1:
        _print_comparison(scores)
    else:
        _print_score(scores[sources[0]])


def _print_comparison(scores: "dict[str, Score]") -> None:
    print("Precision  Recall     F1  Tokens a word  Tokenizer")
    for source, score in sorted(scores.items(), key=lambda item: -item[1].f1):
        print(
            f"{score.precision:9.3f}  {score.recall:6.3f}  {score.f1:5.3f}  "
            f"{score.tokens / score.words:13.2f}  {printable(source)}"
        )
    print(f"{counted(score.words, 'word')}, {score.gold_boundaries:,} gold boundaries")


def _print_score(score: "Score") -> None:
    hits = f"{score.correct_boundaries:,} of"
    print(f"Precision  {score.precision:.3f}  ({hits} {score.token_boundaries:,} token boundaries)")
    print(f"Recall     {score.recall:.3f}  ({hits} {score.gold_boundaries:,} gold boundaries)")
    print(f"F1         {score.f1:.3f}")
    print(f"{counted(score.words, 'word')}, {score.tokens / score.words:.2f} tokens a word")
