"""Figures and lists as the terminal, the page and the Markdown all write them."""

import math
from collections.abc import Sequence

from isotok.cost.report import CorpusInfo, Row
from isotok.display import counted


def times(ratio: float | None) -> str:
    return "n/a" if ratio is None else f"{ratio:.2f}×"


def interval(row: Row) -> str:
    return "n/a" if row.ratio_low is None else f"{row.ratio_low:.2f}–{row.ratio_high:.2f}"


def money(amount: float | None) -> str:
    if amount is None:
        return "n/a"
    # Small amounts keep two significant digits.
    return f"{amount:,.{max(2, 1 - math.floor(math.log10(amount or 1)))}f}"


def amount(number: float | None) -> str:
    return "n/a" if number is None else f"{number:,.{0 if number >= 10 else 1}f}"


def ratio_badge(row: Row, corpus: CorpusInfo) -> str:
    return "!" if row.lossy else "*" * (row.rank_ratio == 1 and row.lang != corpus.baseline)


def describe(corpus: CorpusInfo) -> str:
    size = (
        f"{counted(corpus.n_sentences, 'sentence')} in {counted(len(corpus.languages), 'language')}"
    )
    return " ".join([f"{size}, compared with {corpus.languages[corpus.baseline]}.", *corpus.notes])


def series(names: Sequence[str], most: int = 4) -> str:
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
