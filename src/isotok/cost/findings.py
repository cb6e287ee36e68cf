"""What the numbers say, in sentences; the terminal, the page and the Markdown share them."""

from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import category

from isotok.cost import remedy
from isotok.cost.report import Report, Row, Section
from isotok.cost.rows import NOTABLE_RATIO
from isotok.cost.wording import amount, interval, money, series, times
from isotok.display import counted, printable


class Finding(NamedTuple):
    title: str
    text: str
    is_warning: bool = False
    # A shell command that ends the text.
    command: str = ""


def findings(report: Report, section: Section) -> list[Finding]:
    writer = _Writer(report, section)
    return [
        *writer.gap(),
        *writer.traffic(),
        *writer.fewest(),
        *writer.flattery(),
        *writer.cause(),
        *writer.loss(),
        *writer.composition(),
        *writer.bill(),
        *writer.window(),
    ]


def cross_check_finding(report: Report) -> Finding | None:
    """How the recounts went; None where none was asked for."""
    checks = report.cross_checks
    missed = [item for item in report.skipped if item.kind == "cross-check"]
    if not checks:
        return Finding("Cross-check", f"None was made. {missed[0].reason}") if missed else None
    parts = [
        f"{check.implementation} on {report.labels[check.tokenizer]}'s {check.file} counts "
        f"{check.mismatches:,} of {counted(check.sentences, 'sentence')} of {check.dataset} "
        "differently."
        for check in checks
        if check.mismatches
    ]
    differs = bool(parts)
    if agreed := [check for check in checks if not check.mismatches]:
        libraries = series(sorted({check.implementation for check in agreed}))
        parts.append(
            f"{counted(len(agreed), 'other recount' if differs else 'recount')} with {libraries} "
            "found no mismatch."
        )
    for reason in dict.fromkeys(item.reason for item in missed):
        labels = sorted({report.labels[item.name] for item in missed if item.reason == reason})
        parts.append(f"A recount was not made for {series(labels)}. {reason}")
    return Finding("Cross-check", " ".join(parts), differs)


class _Writer:
    def __init__(self, report: Report, section: Section) -> None:
        self._section = section
        self._settings = report.settings
        self._labels = report.labels
        self._tokenizers = {info.name: info for info in report.tokenizers}
        self._names = section.corpus.languages
        self._base = section.grid[section.corpus.baseline]
        self._base_name = self._names[section.corpus.baseline]
        self._losing = {row.tokenizer for row in section.rows() if row.lost_chars}
        # The rows whose ratio means something.
        self._sound = [
            row for row in section.rows() if row.rank_ratio and row.lang != section.corpus.baseline
        ]

    def _pair(self, row: Row) -> str:
        return f"{self._names[row.lang]} with {self._labels[row.tokenizer]}"

    def _keeps_all(self, row: Row) -> bool:
        return row.tokenizer not in self._losing

    def gap(self) -> Iterator[Finding]:
        if not self._sound:
            return
        worst = max(self._sound, key=_ratio)
        text = (
            f"{self._pair(worst)} takes {times(worst.ratio)} the tokens of {self._base_name} "
            f"(95% interval {interval(worst)})."
        )
        # Ranks allow a small loss, and any loss in other languages. A recommendation does not.
        whole = (row for row in self._section.grid[worst.lang].values() if self._keeps_all(row))
        best = min(whole, key=lambda row: row.tokens, default=None)
        if best and best.tokens < worst.tokens:
            text += (
                f" {self._labels[best.tokenizer]} needs {1 - best.tokens / worst.tokens:.0%} "
                f"fewer tokens for the same {self._names[worst.lang]} text."
            )
        yield Finding("Widest gap" if _ratio(worst) > 1 else "Highest ratio", text)

    def traffic(self) -> Iterator[Finding]:
        if whole := [total for total in self._section.totals if not total.lost_chars]:
            best = min(whole, key=lambda total: total.tokens_per_sentence)
            text = (
                f"{self._labels[best.tokenizer]} takes {best.tokens_per_sentence:,.1f} tokens a "
                f"sentence over your languages, {times(best.ratio)} what {self._base_name} alone "
                "would take."
            )
            if len(self._labels) > 1:
                text += " No tokenizer that keeps every character takes fewer."
            yield Finding("Your traffic", text)

    def fewest(self) -> Iterator[Finding]:
        if len(self._labels) < 2:
            return
        won: dict[str, list[str]] = {}
        for lang, rows in self._section.grid.items():
            if winners := [self._labels[name] for name in rows if rows[name].rank_tokens == 1]:
                won.setdefault(series(winners), []).append(self._names[lang])
        parts = [
            f"{winners} for {series(names, 7) if len(names) <= 7 else f'{len(names)} languages'}"
            for winners, names in sorted(won.items(), key=lambda item: -len(item[1]))
        ]
        close = {
            row.lang: self._names[row.lang] for row in self._section.rows() if row.close_to_best
        }
        caveat = f" Too close to call: {series([*close.values()])}." if close else ""
        if leaky := [
            row for row in self._section.rows() if row.rank_tokens == 1 and row.lost_chars
        ]:
            row = max(leaky, key=lambda row: row.lost_share)
            others = (
                f", as do {len(leaky) - 1:,} more of these"
                if leaky[2:]
                else ", as does one more of these"
                if leaky[1:]
                else ""
            )
            caveat += f" But {self._pair(row)} loses characters ({row.lost_chars:,}){others}."
        if parts:
            yield Finding("Fewest tokens", f"{'; '.join(parts)}.{caveat}")

    def flattery(self) -> Iterator[Finding]:
        """The clearest case where the lowest ratio is not the fewest tokens."""
        cases = [
            (row, best)
            for row in self._sound
            if row.rank_ratio == 1 and row.rank_tokens != 1 and not row.close_to_best
            if (best := self._section.best(row.lang)) and best.rank_ratio not in (None, 1)
        ]
        if cases:
            row, best = max(cases, key=lambda case: _reversal(*case))
            yield Finding(
                "A ratio can flatter",
                f"{self._labels[row.tokenizer]} has the lowest ratio for {self._names[row.lang]} "
                f"({times(row.ratio)}) only because it spends more on {self._base_name}: it takes "
                f"{row.tokens:,} tokens where {self._labels[best.tokenizer]} takes "
                f"{best.tokens:,} ({times(best.ratio)}).",
            )

    def cause(self) -> Iterator[Finding]:
        dear = [row for row in self._sound if _ratio(row) > NOTABLE_RATIO]
        if not dear:
            return
        held = [row for row in dear if row.limited_by != "vocabulary"]
        text = f"A larger vocabulary could close the gaps to {self._base_name}."
        if held:
            worst = max(held, key=lambda row: row.floor_ratio or 0)
            opening = (
                f"In {len(dear) - len(held):,} of the {len(dear):,} cases that cost clearly more "
                f"than {self._base_name}, a larger vocabulary could close the gap. Elsewhere the"
                if len(held) < len(dear)
                else "The"
            )
            text = (
                f"{opening} split pattern sets a floor: no vocabulary would bring "
                f"{self._pair(worst)} below {times(worst.floor_ratio)}."
            )
        yield self._with_remedy(Finding("Why", text), dear)

    def _has_marks(self, row: Row) -> bool:
        """Both remedies widen a pattern that cuts words at vowel signs and other marks."""
        return any(category(char).startswith("M") for char in self._section.spot.texts[row.lang])

    def _with_remedy(self, finding: Finding, dear: list[Row]) -> Finding:
        mendable = [
            (row, way)
            for row in dear
            if row.limited_by != "split" or self._has_marks(row)
            if (way := self._tokenizers[row.tokenizer].remedy)
        ]
        if not mendable:
            return finding
        row, way = max(mendable, key=lambda case: _ratio(case[0]))
        is_cut = row.limited_by != "vocabulary" and self._has_marks(row)
        lifted = " and keep its marks inside its words" * is_cut
        return finding._replace(
            text=f"{finding.text} To give {self._labels[row.tokenizer]} more tokens for "
            f"{self._names[row.lang]}{lifted}, put some megabytes of it in "
            f"{remedy.corpus_name(row.lang)} and run:",
            command=printable(
                remedy.command(way, self._tokenizers[row.tokenizer].source, row.lang)
            ),
        )

    def loss(self) -> Iterator[Finding]:
        parts = []
        for name, label in self._labels.items():
            rows = sorted(self._section.column(name), key=lambda row: -row.lost_share)
            if lossy := [row for row in rows if row.lossy]:
                shares = [f"{row.lost_share:.1%} of {self._names[row.lang]}" for row in lossy]
                if len(lossy) == 1:
                    shares[0] += f' (most often "{printable(lossy[0].lost_examples[0])}")'
                parts.append(f"{label} loses {series(shares, 2)}")
        if parts:
            yield Finding(
                "Lost text",
                f"{'; '.join(parts)}. Characters are dropped, replaced or folded there, so these "
                "counts get a ! and are never ranked.",
                is_warning=True,
            )

    def composition(self) -> Iterator[Finding]:
        rows = [row for row in self._section.rows() if row.nfc_saving and not row.lossy]
        rows.sort(key=lambda row: -(row.nfc_saving or 0))
        if savings := [f"{row.nfc_saving:.1%} of {self._pair(row)}" for row in rows]:
            savings[0] += f" ({rows[0].nfc_tokens:,} tokens, not {rows[0].tokens:,})"
            yield Finding(
                "NFC would save",
                f"{series(savings)}. The text is counted as it is given; to pay less, put it in "
                "Unicode's form NFC before you send it.",
            )

    def bill(self) -> Iterator[Finding]:
        if priced := [row for row in self._sound if row.cost is not None]:
            row = max(priced, key=lambda row: row.cost or 0)
            rivals = (
                other for other in priced if other.lang == row.lang and self._keeps_all(other)
            )
            cheapest = min(rivals, key=lambda other: other.cost or 0, default=row)
            text = (
                f"{counted(self._settings.volume or 0, 'sentence')} cost {money(row.cost)} in "
                f"{self._pair(row)}, against {money(self._base[row.tokenizer].cost)} in "
                f"{self._base_name}."
            )
            if cheapest.cost != row.cost:
                text += f" {self._pair(cheapest)} costs {money(cheapest.cost)}."
            yield Finding("Money", text)

    def window(self) -> Iterator[Finding]:
        if self._settings.context and self._sound:
            row = max(self._sound, key=lambda row: row.tokens)
            yield Finding(
                "Context",
                f"A window of {counted(self._settings.context, 'token')} holds "
                f"{amount(row.context_sentences)} sentences of {self._pair(row)}, against "
                f"{amount(self._base[row.tokenizer].context_sentences)} of {self._base_name}.",
            )


def _reversal(flattered: Row, best: Row) -> float:
    """How clearly one row wins by ratio while the other wins by tokens."""
    return min(flattered.tokens / best.tokens, _ratio(best) / _ratio(flattered))


def _ratio(row: Row) -> float:
    return row.ratio or 0.0
