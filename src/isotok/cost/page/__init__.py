"""`report.html`: one file that needs no network. Findings and tables need no script either."""

from bisect import bisect_left
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from isotok.cost import findings, wording
from isotok.cost.appendix import appendix, overview, weighted
from isotok.cost.report import Report, Row, Section
from isotok.display import printable
from isotok.parallel import languages

if TYPE_CHECKING:
    from jinja2 import Template

# The upper ends of the heat map's shades, as multiples of the baseline.
_SHADES = (0.9, 1.1, 1.5, 2, 3, 5, 10)


class Figure(NamedTuple):
    """What a cell of the heat map shows under one of the measures."""

    value: float | None
    text: str
    shade: int | None
    # Whether no tokenizer does better for the language by this measure.
    is_best: bool


@cache
def template(path: Path) -> "Template":
    """A page, which may extend base.html and so share the style."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader([path.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template(path.name)


def render_page(report: Report) -> str:
    return template(Path(__file__).with_name("report.html")).render(
        report=report,
        words=wording,
        findings=findings.findings,
        cross_check_finding=findings.cross_check_finding,
        measures=_measures(report),
        shades=_SHADES,
        figures=_figures,
        details=_details,
        overview=overview,
        weighted=weighted,
        appendix=appendix(report),
    )


def _measures(report: Report) -> dict[str, tuple[str, str, str]]:
    """The button, the caption and the star's meaning of each measure that the heat map can show."""
    settings = report.settings
    shading = "Shaded by the multiple of the lowest figure for the baseline."
    measures = {
        "ratio": (
            "Ratio",
            "Tokens as a multiple of the baseline's under the same tokenizer.",
            "lowest ratio",
        ),
        "tokens": ("Tokens", f"Tokens for the whole corpus. {shading}", "fewest tokens"),
    }
    if settings.volume:
        measures["cost"] = (
            "Money",
            f"The price of {settings.volume:,} sentences. {shading}",
            "lowest price",
        )
    if settings.context:
        caption = f"Sentences that fit in {settings.context:,} tokens. Shaded by tokens."
        measures["context"] = ("Context", caption, "most sentences")
    return measures


def _figures(section: Section, row: Row) -> dict[str, Figure]:
    baselines = [base for base in section.grid[section.corpus.baseline].values() if not base.lossy]
    by_tokens = _shade(row.tokens, min((base.tokens for base in baselines), default=0))
    by_cost = _shade(row.cost, min((base.cost for base in baselines if base.cost), default=0))
    costs = [r.cost for r in section.grid[row.lang].values() if r.cost is not None and not r.lossy]
    is_cheapest = len(costs) > 1 and not row.lossy and row.cost == min(costs)
    is_lowest = row.rank_ratio == 1 and row.lang != section.corpus.baseline
    is_fewest = row.rank_tokens == 1
    return {
        "ratio": Figure(row.ratio, wording.times(row.ratio), _shade(row.ratio, 1), is_lowest),
        "tokens": Figure(row.tokens, f"{row.tokens:,}", by_tokens, is_fewest),
        "cost": Figure(row.cost, wording.money(row.cost), by_cost, is_cheapest),
        "context": Figure(
            row.context_sentences, wording.amount(row.context_sentences), by_tokens, is_fewest
        ),
    }


def _shade(value: float | None, unit: float) -> int | None:
    return bisect_left(_SHADES, value / unit) if value is not None and unit else None


def _details(report: Report, section: Section) -> list[dict[str, Any]]:
    """What the script needs to draw one language at a time, the baseline first."""
    labels = report.labels
    return [
        {
            "name": name,
            "code": language.code.replace("_", "-")
            if (language := languages.identify(lang))
            else "",
            "text": section.spot.texts[lang],
            "rows": [
                _detail(section, row, labels[row.tokenizer]) for row in section.grid[lang].values()
            ],
        }
        for lang, name in section.corpus.languages.items()
    ]


def _detail(section: Section, row: Row, label: str) -> dict[str, Any]:
    facts = [f"one sentence in 20 is above {wording.times(row.ratio_p95)}"]
    if row.bytes_per_token:
        facts.append(f"{row.bytes_per_token:.1f} bytes per token")
    if row.spaced:
        facts.append(f"{row.tokens_per_word:.1f} tokens per word")
    if row.nfc_saving:
        facts.append(f"NFC would save {row.nfc_saving:.1%}")
    if row.unk_tokens:
        facts.append(f"{row.unk_tokens:,} unknown")
    if row.lost_chars:
        examples = " ".join(map(printable, row.lost_examples))
        facts.append(
            f"loses characters in {row.lossy_sentences:,} sentences, most often {examples}"
        )
    groups = section.spot.tokens[row.lang][row.tokenizer]
    return {
        "label": label,
        "tokens": row.tokens,
        "rank": row.rank_tokens,
        "close": row.close_to_best,
        "lossy": row.lossy,
        "ratio": row.ratio,
        "low": row.ratio_low,
        "high": row.ratio_high,
        "floor": row.floor_ratio,
        "cause": row.cause,
        "facts": facts,
        "spot": [[printable(group.text), group.tokens, int(group.unknown)] for group in groups],
    }
