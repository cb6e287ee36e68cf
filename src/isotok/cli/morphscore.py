import dataclasses
from pathlib import Path
from typing import Annotated

import typer

import isotok
from isotok.cli import options
from isotok.cli.terminal import print_json, warn
from isotok.display import counted

_LINES_NAMED = 10


def run(
    source: options.Source,
    gold_file: Annotated[
        Path,
        typer.Argument(
            metavar="GOLD.tsv", help="Lines of a word, a tab, and its segments between spaces."
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Score the token boundaries inside words against gold segments.

    Each word is encoded after a space.
    """
    from isotok import morphscore

    gold = morphscore.read_gold(gold_file)
    score = morphscore.score(isotok.load(source, revision=revision, pattern=pattern), gold)
    if skipped := gold.skipped_lines:
        named = ", ".join(map(str, skipped[:_LINES_NAMED])) + " ..." * (len(skipped) > _LINES_NAMED)
        lines = counted(len(skipped), "line")
        warn(f"Left out {lines} whose segments do not spell the word: {named}")
    if as_json:
        ratios = {"precision": score.precision, "recall": score.recall, "f1": score.f1}
        print_json({**ratios, **dataclasses.asdict(score), "skipped_lines": skipped})
        return
    hits = f"{score.correct_boundaries:,} of"
    print(f"Precision  {score.precision:.3f}  ({hits} {score.token_boundaries:,} token boundaries)")
    print(f"Recall     {score.recall:.3f}  ({hits} {score.gold_boundaries:,} gold boundaries)")
    print(f"F1         {score.f1:.3f}")
    print(f"{counted(score.words, 'word')}, {score.tokens / score.words:.2f} tokens a word")
