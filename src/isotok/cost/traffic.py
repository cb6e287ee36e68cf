"""What the user's own mix of languages costs under each tokenizer."""

import math
from collections.abc import Mapping
from typing import SupportsFloat

from isotok.arguments import check_type, string, wrong_type
from isotok.cost.report import Row, Total
from isotok.display import first_few
from isotok.errors import InputError
from isotok.parallel import languages
from isotok.parallel.corpus import Corpus

LARGEST = 10**18


def checked_amount(name: str, value: SupportsFloat) -> float:
    """A price or a share."""
    check_type(name, value, SupportsFloat, "a number")
    try:
        amount = float(value)
    except OverflowError:
        amount = math.inf
    except (TypeError, ValueError):
        raise wrong_type(name, "a number", value) from None
    if not 0 <= amount < LARGEST:
        raise InputError(f"{name} is {amount:g}; it must be zero or more, to 10^18.")
    return amount


def checked_shares(shares: Mapping[str, float]) -> dict[str, float]:
    """The shares in any unit, as fractions of their sum."""
    check_type("shares", shares, Mapping, "a dict from languages to their shares")
    shares = {
        string("A language", lang): checked_amount(f"The share of {lang}", share)
        for lang, share in shares.items()
    }
    total = sum(shares.values())
    if shares and not total:
        raise InputError("Every share is zero; give some language a share above that.")
    return {lang: share / total for lang, share in shares.items()}


def shares_by_tag(shares: Mapping[str, float], corpus: Corpus) -> dict[str, float]:
    found: dict[str, float] = {}
    for lang, share in shares.items():
        tag = languages.find(lang, list(corpus.texts), corpus.name)
        if tag is None:
            raise InputError(
                f"{lang} has a share but is not measured in {corpus.name}; add it to --langs, or "
                f"give shares to {first_few(list(corpus.texts), 20)}."
            )
        if tag in found:
            raise InputError(f"There are two shares for {tag}; give one.")
        found[tag] = share
    return {tag: share for tag, share in found.items() if share}


def totals(grid: Mapping[str, Mapping[str, Row]], shares: Mapping[str, float]) -> list[Total]:
    """The first language of `grid` is the baseline."""
    found = []
    for name, base in next(iter(grid.values())).items() if shares else ():
        rows = [(grid[lang][name], share) for lang, share in shares.items()]
        tokens = sum(row.tokens * share for row, share in rows)
        cost = sum((row.cost or 0) * share for row, share in rows)
        found.append(
            Total(
                tokenizer=name,
                dataset=base.dataset,
                tokens_per_sentence=round(tokens / base.n_sentences, 6),
                ratio=round(tokens / base.tokens, 6) if base.tokens else None,
                cost=None if base.cost is None else round(cost, 10),
                lossy=any(row.lossy for row, _ in rows),
                lost_chars=sum(row.lost_chars for row, _ in rows),
            )
        )
    return found
