"""`token_cost.md`."""

import re
from collections.abc import Callable

from isotok.cost.appendix import Listing, appendix, overview, weighted
from isotok.cost.findings import Finding, cross_check_finding, findings
from isotok.cost.report import Report, Row, Section
from isotok.cost.wording import amount, describe, interval, money, ratio_badge, times
from isotok.display import printable

# An underscore inside a word, as in hin_Deva, is plain text already.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def render_markdown(report: Report) -> str:
    blocks = ["# Token cost by language", f"Measured by isotok, {report.created}."]
    if checked := cross_check_finding(report):
        blocks.append(_finding(checked))
    for section in report.sections:
        blocks += [
            f"## {_text(section.corpus.name)}",
            _text(describe(section.corpus)),
            "\n".join(f"- {_finding(finding)}" for finding in findings(report, section)),
            _table(_ratios(report, section), "###"),
            _text("* lowest ratio for the language; ! loses over 1% of its characters."),
            _table(weighted(report, section), "###") if section.totals else "",
            _table(overview(report, section), "###"),
            _table(_full_results(report, section), "###"),
        ]
    blocks += [_table(listing, "##") for listing in appendix(report)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def _finding(finding: Finding) -> str:
    # More backticks on end than the command holds.
    fence = "`" * (1 + finding.command.count("`"))
    command = f" {fence}{finding.command}{fence}" if finding.command else ""
    return f"**{finding.title}:** {_text(finding.text)}{command}"


def _table(listing: Listing, level: str) -> str:
    rule = ["---" if n < listing.text_columns else "--:" for n in range(len(listing.header))]
    rows = [map(_text, listing.header), rule, *(map(_text, row) for row in listing.rows)]
    return f"{level} {listing.title}\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _ratios(report: Report, section: Section) -> Listing:
    def cell(row: Row) -> str:
        return f"{times(row.ratio)} {ratio_badge(row, section.corpus)}".strip()

    rows = [
        [name, lang, *map(cell, section.grid[lang].values())]
        for lang, name in section.corpus.languages.items()
    ]
    return Listing("Ratios", ["Language", "Code", *report.labels.values()], rows, 2)


def _full_results(report: Report, section: Section) -> Listing:
    labels = report.labels
    columns: dict[str, Callable[[Row], str]] = {
        "Language": lambda row: row.lang,
        "Tokenizer": lambda row: labels[row.tokenizer] + " !" * row.lossy,
        "Cause": lambda row: row.cause,
        "Tokens": lambda row: f"{row.tokens:,}",
        "Rank": lambda row: _figure(row.rank_tokens, "d"),
        "Ratio": lambda row: times(row.ratio),
        "Ratio rank": lambda row: _figure(row.rank_ratio, "d"),
        "95% interval": interval,
        "95th percentile": lambda row: times(row.ratio_p95),
        "Tokens per word": lambda row: _figure(row.tokens_per_word if row.spaced else None, ".2f"),
        "Bytes per token": lambda row: _figure(row.bytes_per_token, ".2f"),
        "Floor": lambda row: _figure(row.floor_tokens, ","),
        "Fragments": lambda row: _figure(row.fragment_share, ".1%"),
        "Unknown": lambda row: f"{row.unk_tokens:,}",
        "Lossy sentences": lambda row: f"{row.lossy_sentences:,}",
        "Lost": lambda row: f"{row.lost_share:.1%}",
    }
    if any(row.nfc_saving for row in section.rows()):
        columns["NFC would save"] = lambda row: _figure(row.nfc_saving, ".1%")
    if volume := report.settings.volume:
        columns[f"Cost of {volume:,} sentences"] = lambda row: money(row.cost)
    if context := report.settings.context:
        columns[f"Sentences in {context:,} tokens"] = lambda row: amount(row.context_sentences)
    rows = [[cell(row) for cell in columns.values()] for row in section.rows()]
    return Listing("Full results", list(columns), rows, 3)


def _figure(value: float | None, layout: str) -> str:
    return "" if value is None else format(value, layout)
