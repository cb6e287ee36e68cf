"""The tables that end the page and the Markdown: what was measured, with what, and how."""

import platform
from typing import NamedTuple

from isotok.cost.findings import summaries, times
from isotok.cost.report import Report, Section, versions


class Listing(NamedTuple):
    """A table whose columns after the first `text_columns` hold numbers."""

    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1


def overview(report: Report, section: Section) -> Listing:
    rows = [
        [
            found.label,
            f"{found.wins:,}",
            times(found.median_ratio),
            f"{found.gini:.2f}{' !' * bool(found.lossy)}",
            f"{found.total:,}{' !' * bool(found.lossy)}",
            f"{found.lossy:,}",
        ]
        for found in summaries(report, section)
    ]
    header = ["Fewest tokens in", "Median ratio", "Gini", "All tokens", "Lossy in"]
    return Listing("Each tokenizer over all languages", ["Tokenizer", *header], rows)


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
