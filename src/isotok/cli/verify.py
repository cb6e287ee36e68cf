import dataclasses
import os
from typing import TYPE_CHECKING, Annotated

import typer

import isotok
from isotok.cli import options
from isotok.cli.inputs import read_files
from isotok.cli.terminal import print_json
from isotok.display import printable
from isotok.errors import InputError

if TYPE_CHECKING:
    from isotok.verify.comparison import Check, Outcome
    from isotok.verify.counterparts import Counterpart

_LONGEST_VALUE = 400


def run(
    source: options.Source,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE", help="Text files to compare on as well.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="OTHER",
            help="Compare with another loading of the model, or with transformers' AutoTokenizer "
            'if this is "transformers".',
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Try about 1% of the code points and tokens.")
    ] = False,
    examples: Annotated[
        int, typer.Option(min=1, metavar="N", help="Mismatches to shrink and show for each check.")
    ] = 5,
    seed: Annotated[int, typer.Option(metavar="N", help="Seed of the generated strings.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    revision: options.Revision = None,
    pattern: options.SplitPattern = None,
) -> None:
    """Compare ids and decoded text with the reference library.

    Exits with status 1 on any mismatch.
    """
    from isotok.verify.comparison import Comparison
    from isotok.verify.explaining import differences

    texts = dict(read_files(files or ()))
    counterpart = _counterpart(isotok.load(source, revision=revision, pattern=pattern), against)
    notes = [*filter(None, [counterpart.caveat]), *differences(counterpart)]
    if not as_json:
        print(printable(f"First:  {source} in isotok"))
        print(printable(f"Second: {counterpart.theirs.name}"))
        print(*(f"  {printable(note)}\n" for note in notes), sep="", flush=True)
    checks = []
    for check in Comparison(counterpart, examples=examples).run(texts, quick=quick, seed=seed):
        checks.append(check)
        if not as_json:
            _print_check(check, counterpart)
    problem = _problem(checks, counterpart)
    if as_json:
        heading = {"tokenizer": source, "against": counterpart.theirs.name, "ok": not problem}
        print_json({**heading, "notes": notes, "checks": list(map(dataclasses.asdict, checks))})
    else:
        print(f"\n{problem or 'No mismatch.'}")
    if problem:
        raise typer.Exit(1)


def _counterpart(tokenizer: isotok.Tokenizer, against: str | None) -> "Counterpart":
    from isotok.verify import counterparts

    # transformers would otherwise warn that PyTorch, which no tokenizer needs, is missing.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if against is None:
        return counterparts.its_reference(tokenizer)
    if against == "transformers":
        return counterparts.auto_tokenizer(tokenizer)
    return counterparts.other_loading(tokenizer, isotok.load(against))


def _problem(checks: list["Check"], counterpart: "Counterpart") -> str | None:
    if mismatches := sum(check.mismatches for check in checks):
        return f"Mismatches: {mismatches:,} of {sum(check.inputs for check in checks):,} inputs."
    if counterpart.renumbered:
        return "The two choose the same tokens, but number them differently."
    for check in checks:
        if check.inputs and check.unanswered == check.inputs:
            return printable(f'Not verified: the second failed on all of "{check.name}".')
    return None


def _print_check(check: "Check", counterpart: "Counterpart") -> None:
    result = f"{check.mismatches:,} of {check.inputs:,} differ"
    if check.unanswered:
        result += f"; the second fails on {check.unanswered:,}"
    print(f"{'FAIL' if check.mismatches else 'ok':<5}{printable(check.name)}: {result}")
    for example in check.examples:
        lines = {
            "input": _value(example.input, counterpart.ours),
            "first": _value(example.ours, counterpart.ours),
            "second": _value(example.theirs, counterpart.twin or counterpart.ours),
            "cause": example.explanation,
        }
        for label, value in lines.items():
            if value:
                cut = value if len(value) <= _LONGEST_VALUE else value[:_LONGEST_VALUE] + "…"
                print(f"     {label:<7}{printable(cut)}")
        print()
    print(end="", flush=True)


def _value(value: "Outcome", tokenizer: isotok.Tokenizer) -> str:
    if isinstance(value, str):
        # Strings that differ often look alike.
        return repr(value) if repr(value).isascii() else f"{value!r} = {value!a}"
    if isinstance(value, list):
        return f"{value} {[_token(tokenizer, token_id) for token_id in value]}"
    return value.error


def _token(tokenizer: isotok.Tokenizer, token_id: int) -> str | None:
    try:
        return tokenizer.id_to_token(token_id)
    except InputError:
        return None
