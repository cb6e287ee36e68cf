"""The tables that end the page and the Markdown: what was measured, with what, and how."""

import platform
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from isotok.cost.report import Report, Row, Section, versions
from isotok.cost.wording import money, times


class Listing(NamedTuple):
    """A table whose columns after the first `text_columns` hold numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1


def overview(report: Report, section: Section) -> Listing:
    rows = [[label, *_summary(section.column(name))] for name, label in report.labels.items()]
    header = ["Fewest tokens in", "Median ratio", "Gini", "All tokens", "Lossy in"]
    return Listing("Each tokenizer over all languages", ["Tokenizer", *header], rows)


def weighted(report: Report, section: Section) -> Listing:
    header = ["Tokenizer", "Tokens a sentence", "Ratio"]
    if volume := report.settings.volume:
        header.append(f"Cost of {volume:,} sentences")
    rows = [
        [
            report.labels[total.tokenizer] + " !" * total.lossy,
            f"{total.tokens_per_sentence:,.1f}",
            times(total.ratio),
            money(total.cost),
        ][: len(header)]
        for total in sorted(section.totals, key=lambda t: (t.lossy, t.tokens_per_sentence))
    ]
    return Listing("Weighted by your traffic", header, rows)


def _summary(rows: Sequence[Row]) -> list[str]:
    """One tokenizer's figures over its rows, of which the first is the baseline's."""
    ratios = [row.ratio for row in rows[1:] if row.ratio and row.rank_ratio]
    lossy = sum(row.lossy for row in rows)
    warning = " !" if lossy else ""
    return [
        f"{sum(row.rank_tokens == 1 for row in rows):,}",
        times(median(ratios) if ratios else None),
        f"{rows[0].gini:.2f}{warning}",
        f"{sum(row.tokens for row in rows):,}{warning}",
        f"{lossy:,}",
    ]


def appendix(report: Report) -> list[Listing]:
    corpora = [
        [c.name, c.source, c.licence or "not known", c.revision or f"sha256:{c.sha256}"]
        for c in (section.corpus for section in report.sections)
    ]
    tokenizers = [
        [t.name, t.version or "in memory", f"{t.vocab_size:,}"] for t in report.tokenizers
    ]
    checks = [
        [c.tokenizer, c.dataset, c.implementation, c.file, f"{c.sentences:,}", f"{c.mismatches:,}"]
        for c in report.cross_checks
    ]
    skipped = [[item.name, item.kind, item.reason] for item in report.skipped]
    method = [[key.title(), text] for key, text in report.method.items() if isinstance(text, str)]
    packages = [*map(list, versions().items()), ["platform", platform.platform()]]
    check_header = ["Tokenizer", "Corpus", "Recounted by", "File", "Sentences", "Mismatches"]
    listings = [
        Listing("Method", ["Measure", "Definition"], method, 2),
        Listing("Corpora", ["Corpus", "Source", "Licence", "Version"], corpora, 4),
        Listing("Tokenizers", ["Tokenizer", "Version", "Vocabulary"], tokenizers, 2),
        Listing("Cross-checks", check_header, checks, 4),
        Listing("Skipped", ["Name", "Kind", "Reason"], skipped, 3),
        Listing("Versions", ["Package", "Version"], packages, 2),
    ]
    return [listing for listing in listings if listing.rows]
