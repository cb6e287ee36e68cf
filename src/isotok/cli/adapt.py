from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from isotok.cli import options, progress
from isotok.cli.terminal import print_table, warn
from isotok.display import counted, printable
from isotok.sources.folder import NEW_TOKENS

if TYPE_CHECKING:
    from isotok.adapt import Adaptation, Score


def run(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A causal language model's hub name or folder.")
    ],
    files: Annotated[list[str], typer.Argument(metavar="CORPUS...", help=options.CORPUS_HELP)],
    add: options.Add,
    out: options.Out,
    minutes: Annotated[
        float | None,
        typer.Option(
            "--minutes",
            metavar="M",
            help="How long to train: 5 unless --tokens is given. 0 only initialises the rows.",
        ),
    ] = None,
    tokens: Annotated[
        int | None, typer.Option("--tokens", metavar="N", help="How many tokens to train on.")
    ] = None,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="Keep the vocabulary's size: reuse ids that the texts do not need."
        ),
    ] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(
            "--keep",
            metavar="FILE",
            help="Text that the model should stay as good at. May be repeated.",
        ),
    ] = None,
    scripts: options.Scripts = None,
    field: options.Field = None,
    input_format: options.InputFormat = None,
    skip_bad: options.SkipBad = False,
    force: options.ForceModel = False,
    threads: options.Threads = None,
    revision: options.Revision = None,
) -> None:
    """Give a language model tokens for new text, and train their rows. Repeat to resume."""
    from isotok.adapt import adapt

    with progress.by_stage(announced=True) as show:
        result = adapt(
            model,
            files,
            add,
            out,
            minutes=minutes,
            tokens=tokens,
            replace=replace,
            keep=keep or (),
            scripts=scripts or (),
            force=force,
            revision=revision,
            field=field,
            input_format=input_format,
            skip_bad=skip_bad,
            threads=threads,
            progress=show,
        )
    for note in result.notes:
        warn(note)
    print(*_summary(result), "", sep="\n")
    rows = (row for score in result.scores for row in _rows(score))
    print_table(("Held-out text", "Measure", "Before", "After", "Change"), rows, text_columns=2)


def _summary(result: "Adaptation") -> Iterator[str]:
    corpus, *others = result.scores
    if corpus.is_worse:
        yield (
            f"The model came out worse on the corpus: {corpus.change:+.1%} bits per byte. Train it "
            "for longer or on more text, or add fewer tokens."
        )
    for score in others:
        if score.is_worse:
            yield (
                f"The model came out worse on {score.text.replace('Kept', 'the kept')}: "
                f"{score.change:+.1%} bits per byte. Put more such text in --keep and in the "
                "corpus, or add fewer tokens."
            )
    if not result.trained_tokens:
        yield "The new rows are untrained, so the model is worse than its base until you train it."
    yield (
        f"Wrote a model of {result.tokenizer.vocab_size:,} tokens to {printable(str(result.path))}"
        f". {NEW_TOKENS} lists its {counted(len(result.replaces), 'new row')}."
    )
    if result.trained_tokens:
        minutes = result.trained_seconds / 60
        yield f"They were trained on {result.trained_tokens:,} tokens in {minutes:.1f} minutes."


def _rows(score: "Score") -> Iterator[tuple[str, ...]]:
    label = f"{score.text}, {score.size:,} bytes"
    measures = ("Tokens", ","), ("Bits per byte", ".3f"), ("Characters a second", ",.0f")
    for (name, form), before, after in zip(measures, score.before, score.after, strict=True):
        if before and after is not None:
            yield label, name, f"{before:{form}}", f"{after:{form}}", f"{after / before - 1:+.1%}"
            label = ""
