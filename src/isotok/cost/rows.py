"""From the counts of one corpus to its rows: ratios, ranks, causes and consequences."""

from collections.abc import Mapping, Sequence
from typing import Any

from isotok.cost import statistics
from isotok.cost.counting import Counts
from isotok.cost.report import CorpusInfo, Limit, Row, Settings, TokenizerInfo
from isotok.cost.sentences import Sentences

LOSSY_SHARE = 0.01
# Translations of one text differ in length by about this much, so a smaller gap needs no cause.
NOTABLE_RATIO = 1.1

_DEFINITIONS = {
    "ratio": "A language's tokens divided by the baseline's under the same tokenizer.",
    "interval": f"The middle 95% of the ratios in {statistics.RESAMPLES:,} resamples of the "
    "sentences, the same for every language and tokenizer (a paired bootstrap). It covers the "
    "choice of sentences, not that of the subject or the translator.",
    "loss": "Characters that do not come back from encoding and decoding, spacing and Unicode "
    f"composition aside. A tokenizer that loses over {LOSSY_SHARE:.0%} of a language is "
    "lossy, and is not ranked for it.",
    "floor": "The number of pieces that the split pattern cuts the text into. Tokens never cross "
    "pieces, so no vocabulary can go below it.",
    "resamples": statistics.RESAMPLES,
    "seed": statistics.SEED,
}


def method(settings: Settings) -> dict[str, Any]:
    form = "put in NFC" if settings.nfc else "otherwise left as it is given,"
    counting = (
        f"Each sentence is stripped, {form} and encoded alone, without special tokens. "
        "The counts are summed."
    )
    return {"counting": counting, **_DEFINITIONS}


def build_grid(
    corpus: CorpusInfo,
    sentences: Mapping[str, Sentences],
    tokenizers: Sequence[TokenizerInfo],
    counts: Mapping[tuple[str, str], Counts],
    settings: Settings,
) -> dict[str, dict[str, Row]]:
    """`counts` and the result are keyed by language, then by tokenizer."""
    totals = statistics.resampled_totals([found.by_sentence for found in counts.values()])
    resampled = dict(zip(counts, totals, strict=True))
    grid: dict[str, dict[str, Row]] = {lang: {} for lang in sentences}
    for tokenizer in tokenizers:
        base = corpus.baseline, tokenizer.name
        gini = statistics.gini([int(counts[lang, base[1]].by_sentence.sum()) for lang in grid])
        keys = [(lang, tokenizer.name) for lang in sentences]
        intervals = statistics.ratio_percentiles(
            [resampled[key] for key in keys], resampled[base], 2.5, 97.5
        )
        tails = statistics.ratio_percentiles(
            [counts[key].by_sentence for key in keys], counts[base].by_sentence, 95
        )
        for key, interval, tail in zip(keys, intervals, tails, strict=True):
            lang, spread = key[0], interval + tail
            row = _row(tokenizer, corpus, lang, sentences[lang], counts[key], counts[base], spread)
            row.gini = round(gini, 6)
            row.limited_by = _limit(row)
            row.cause = _cause(row, corpus)
            _add_consequences(row, settings)
            grid[lang][tokenizer.name] = row
    for lang, rows in grid.items():
        _rank(rows, grid[corpus.baseline], {name: resampled[lang, name] for name in rows})
    return grid


def _quotient(numerator: int | None, denominator: int) -> float | None:
    return round(numerator / denominator, 6) if numerator is not None and denominator else None


def _row(
    tokenizer: TokenizerInfo,
    corpus: CorpusInfo,
    lang: str,
    text: Sentences,
    counts: Counts,
    base: Counts,
    spread: Sequence[float | None],
) -> Row:
    tokens, base_tokens = int(counts.by_sentence.sum()), int(base.by_sentence.sum())
    low, high, p95 = spread
    lost_share = counts.loss.chars / text.content_chars
    return Row(
        tokenizer=tokenizer.name,
        tokenizer_version=tokenizer.version,
        dataset=corpus.name,
        lang=lang,
        n_sentences=corpus.n_sentences,
        tokens=tokens,
        chars=text.chars,
        words=text.words,
        tokens_per_char=round(tokens / text.chars, 6),
        tokens_per_word=round(tokens / text.words, 6),
        ratio=_quotient(tokens, base_tokens),
        unk_tokens=counts.unknown,
        ratio_low=low and round(low, 6),
        ratio_high=high and round(high, 6),
        ratio_p95=p95 and round(p95, 6),
        bytes=text.bytes,
        bytes_per_token=_quotient(text.bytes, tokens),
        spaced=text.spaced,
        lossy=lost_share > LOSSY_SHARE,
        lossy_sentences=counts.loss.sentences,
        lost_chars=counts.loss.chars,
        lost_share=round(lost_share, 6),
        lost_examples=list(counts.loss.examples),
        floor_tokens=counts.floor,
        floor_ratio=_quotient(counts.floor, base_tokens),
        fragment_share=_quotient(counts.fragments, tokens),
        nfc_tokens=tokens - counts.saved_by_nfc,
    )


def _limit(row: Row) -> Limit | None:
    """What keeps the language from costing as little as the baseline."""
    if row.ratio is None or row.ratio <= NOTABLE_RATIO or row.lossy:
        return None
    if row.floor_ratio is None or row.floor_ratio <= NOTABLE_RATIO:
        return "vocabulary"
    return "split" if row.floor_ratio - 1 >= (row.ratio - 1) / 2 else "both"


def _cause(row: Row, corpus: CorpusInfo) -> str:
    baseline = corpus.languages[corpus.baseline]
    if row.lossy:
        return (
            f"{row.lost_share:.1%} of the characters are dropped, replaced or folded, "
            "so the count is not that of the whole text."
        )
    if row.lang == corpus.baseline:
        return "This is the baseline."
    if row.ratio is None:
        return f"There is no ratio, since {baseline} gives no tokens."
    if row.limited_by is None:
        return f"It costs about as much as {baseline}, or less."
    fragments = ""
    if row.fragment_share and row.fragment_share >= 0.05:
        fragments = f"; {row.fragment_share:.0%} of the tokens are fragments of a character"
    if row.limited_by == "vocabulary":
        return f"A larger vocabulary would help: no split pattern stands in the way{fragments}."
    floor = f"{row.floor_ratio:.2f} times today's {baseline} count"
    if row.limited_by == "both":
        return (
            f"A larger vocabulary would help, but the split pattern stops it at {floor}{fragments}."
        )
    return f"The split pattern is the limit: no vocabulary could go below {floor}."


def _add_consequences(row: Row, settings: Settings) -> None:
    if row.tokenizer in settings.prices and settings.volume:
        millions = row.tokens / row.n_sentences * settings.volume / 1e6
        row.cost = round(millions * settings.prices[row.tokenizer], 10)
    if settings.context and row.tokens:
        row.context_sentences = round(settings.context * row.n_sentences / row.tokens, 2)
        row.context_chars = settings.context * row.chars // row.tokens


def _rank(
    rows: Mapping[str, Row],
    baselines: Mapping[str, Row],
    resampled: Mapping[str, statistics.Floats],
) -> None:
    sound = sorted((row for row in rows.values() if not row.lossy), key=lambda row: row.tokens)
    # Losing the baseline's text distorts a ratio as much as losing the language's.
    ratios = {r.tokenizer: r.ratio for r in sound if r.ratio and not baselines[r.tokenizer].lossy}
    if not sound:
        return
    totals = [resampled[row.tokenizer] for row in sound]
    for row, (low,) in zip(
        sound, statistics.ratio_percentiles(totals, totals[0], 2.5), strict=True
    ):
        row.rank_tokens = 1 + sum(other.tokens < row.tokens for other in sound)
        if row.tokenizer in ratios:
            row.rank_ratio = 1 + sum(ratio < ratios[row.tokenizer] for ratio in ratios.values())
        row.close_to_best = row.rank_tokens > 1 and low is not None and low <= 1
