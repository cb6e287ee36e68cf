"""A run: every language of every corpus under every tokenizer."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from numbers import Real
from typing import TypeVar

import orjson

from isotok.arguments import check_type, integer, listed, path_name, string, switch
from isotok.cost.counting import (
    Counter,
    Counts,
    TokenizerSource,
    count_all,
    load_counters,
    short_labels,
)
from isotok.cost.cross_check import Recounter, open_recounters
from isotok.cost.presets import DEFAULT_TOKENIZERS, PRESETS, Preset
from isotok.cost.report import (
    CorpusInfo,
    CrossCheck,
    Report,
    Section,
    Settings,
    Shown,
    Skipped,
    Spot,
)
from isotok.cost.rows import build_grid, method
from isotok.cost.selection import select
from isotok.cost.sentences import Sentences
from isotok.cost.traffic import LARGEST, checked_amount, checked_shares, shares_by_tag, totals
from isotok.cost.workers import DOWNLOAD_WORKERS, side_by_side
from isotok.display import printable
from isotok.errors import InputError, SourceError, brief
from isotok.io.progress import Progress, check_progress, silent
from isotok.parallel.corpus import Corpus
from isotok.parallel.languages import display_names
from isotok.parallel.named import BUILT_IN
from isotok.parallel.reading import CorpusSource, language_list
from isotok.tokenizer import Tokenizer, core_of

T = TypeVar("T")
Tokenizers = TokenizerSource | Sequence[TokenizerSource] | Mapping[str, TokenizerSource]

DEFAULT_VOLUME = 1_000_000


def measure(
    corpora: CorpusSource | Sequence[CorpusSource] = (),
    tokenizers: Tokenizers = (),
    *,
    preset: str | None = None,
    baseline: str = "en",
    langs: Sequence[str] = (),
    limit: int | None = None,
    prices: Mapping[str, float] | None = None,
    shares: Mapping[str, float] | None = None,
    volume: int | None = None,
    context: int | None = None,
    spot: int | None = None,
    nfc: bool | None = None,
    cross_check: bool = True,
    progress: Progress = silent,
) -> Report:
    """Measure what each language of `corpora` costs under each of `tokenizers`.

    The arguments are the options of `isotok cost`. A tokenizer is whatever `isotok.load` takes, or
    a `Tokenizer`; pass a mapping to choose their names. What cannot be had is listed in
    `Report.skipped`.
    """
    check_progress(progress)
    if preset is not None and string("preset", preset) not in PRESETS:
        raise InputError(f"There is no preset {preset}; choose from {', '.join(PRESETS)}.")
    chosen = PRESETS[preset] if preset else Preset((), ())
    sources = _by_name(chosen.tokenizers) | _by_name(tokenizers) or _by_name(DEFAULT_TOKENIZERS)
    nfc = chosen.nfc if nfc is None else switch("nfc", nfc)
    cross_check = switch("cross_check", cross_check)
    limit = None if limit is None else min(integer("limit", limit), LARGEST)
    prices = {} if prices is None else prices
    settings = _settings(list(sources), limit, prices, volume, context, nfc)
    settings = replace(settings, shares=checked_shares({} if shares is None else shares))
    progress("Reading the corpus", 0, 0)
    if isinstance(corpora, str | os.PathLike | Corpus):
        corpora = [corpora]
    corpora = listed("corpora", () if corpora is None else corpora, "a corpus or a list of them")
    langs = language_list(langs)
    selected, skipped = select(
        corpora or [BUILT_IN],
        baseline=string("baseline", baseline),
        langs=langs or chosen.langs,
        may_lack_langs=not langs,
        limit=limit,
    )
    spots = [_spot_row(corpus, spot) for corpus in selected]
    mixes = [shares_by_tag(settings.shares, corpus) for corpus in selected]
    progress("Loading tokenizers", 0, 0)
    counters = _sift(load_counters(sources), skipped)
    if not counters:
        reasons = " ".join(item.reason for item in skipped if item.kind == "tokenizer")
        raise SourceError(f"No tokenizer can be loaded. {reasons}")
    recounters: list[Recounter] = []
    if cross_check:
        progress("Loading the reference libraries", 0, 0)
        for found in side_by_side(open_recounters, counters, DOWNLOAD_WORKERS):
            recounters += _sift(found, skipped)
    infos = [counter.info for counter in counters]
    report = Report(infos, [], skipped, [], settings, method(settings))
    for corpus, row, mix in zip(selected, spots, mixes, strict=True):
        run = _CorpusRun(corpus, nfc, progress)
        section = run.section(counters, settings, row)
        report.sections.append(replace(section, totals=totals(section.grid, mix)))
        report.cross_checks.extend(run.cross_checks(recounters))
    return report


class _CorpusRun:
    def __init__(self, corpus: Corpus, nfc: bool, progress: Progress) -> None:
        self._corpus = corpus
        self._progress = progress
        self._nfc = nfc
        self._sentences: dict[str, Sentences] = {}
        self._counts: dict[tuple[str, str], Counts] = {}

    def _sentences_of(self, lang: str) -> Sentences:
        if lang not in self._sentences:
            self._sentences[lang] = Sentences(self._corpus.texts[lang], self._nfc)
        return self._sentences[lang]

    def section(self, counters: Sequence[Counter], settings: Settings, row: int) -> Section:
        langs = list(self._corpus.texts)
        by_name = {counter.info.name: counter for counter in counters}
        tokens: dict[str, dict[str, list[Shown]]] = {lang: {} for lang in langs}
        with closing(count_all(counters, langs, self._sentences_of)) as results:
            for done, ((lang, name), counts) in enumerate(results, 1):
                self._counts[lang, name] = counts
                tokens[lang][name] = by_name[name].show(self._sentences[lang].texts[row])
                self._progress(f"Counting {self._corpus.name}", done, len(counters) * len(langs))
        info = self._info()
        tokenizers = [counter.info for counter in counters]
        grid = build_grid(info, self._sentences, tokenizers, self._counts, settings)
        texts_shown = {lang: sentences.texts[row] for lang, sentences in self._sentences.items()}
        return Section(info, grid, Spot(row + 1, texts_shown, tokens))

    def cross_checks(self, recounters: Sequence[Recounter]) -> list[CrossCheck]:
        records: list[CrossCheck] = []
        size = len(self._sentences)
        for recounter in recounters:
            by_lang: dict[str, tuple[int, int]] = {}
            for lang, sentences in self._sentences.items():
                done = len(records) * size + len(by_lang)
                self._progress(f"Cross-checking {self._corpus.name}", done, len(recounters) * size)
                ours = self._counts[lang, recounter.counter.info.name].by_sentence
                by_lang[lang] = recounter.compare(sentences, ours)
            records.append(recounter.record(self._corpus.name, by_lang))
        return records

    def _info(self) -> CorpusInfo:
        digest = hashlib.sha256()
        for lang in sorted(self._sentences):
            digest.update(orjson.dumps([lang, self._sentences[lang].texts]))
        attribution = self._corpus.attribution
        return CorpusInfo(
            name=self._corpus.name,
            source=attribution.source,
            licence=attribution.licence,
            revision=attribution.revision,
            notes=list(attribution.notes),
            sha256=digest.hexdigest(),
            n_sentences=len(self._corpus),
            baseline=next(iter(self._corpus.texts)),
            languages=display_names(self._corpus.texts),
        )


def _sift(items: Sequence[T | Skipped], skipped: list[Skipped]) -> list[T]:
    """The items that are usable; the others are added to `skipped`."""
    skipped += [item for item in items if isinstance(item, Skipped)]
    return [item for item in items if not isinstance(item, Skipped)]


def _by_name(tokenizers: Tokenizers) -> dict[str, TokenizerSource]:
    if isinstance(tokenizers, Mapping):
        return {string("A tokenizer's name", name): tokenizers[name] for name in tokenizers}
    if isinstance(tokenizers, str | os.PathLike | Tokenizer):
        tokenizers = [tokenizers]
    named: dict[str, TokenizerSource] = {}
    for number, source in enumerate(listed("tokenizers", tokenizers, "a tokenizer or a list"), 1):
        if isinstance(source, Tokenizer):
            name = core_of(source).skeleton.origin.source
            named[name if name and name not in named else f"tokenizer {number}"] = source
        else:
            name = path_name("A tokenizer", source, "a name, a path or a Tokenizer")
            named[printable(name)] = source
    return named


def _settings(
    names: Sequence[str],
    limit: int | None,
    prices: Mapping[str, float],
    volume: int | None,
    context: int | None,
    nfc: bool,
) -> Settings:
    volume, context = _amount("volume", volume), _amount("context", context)
    check_type("prices", prices, Mapping, "a dict from tokenizers to their prices")
    if volume is not None and not prices:
        raise InputError("A volume needs a price; pass --price TOKENIZER=AMOUNT.")
    labels = short_labels(names)
    full_names = dict(zip(labels, names, strict=True)) | {name: name for name in names}
    by_name: dict[str, float] = {}
    for name, price in prices.items():
        if string("Each key of prices", name) not in full_names:
            raise InputError(f"{name} is not among the tokenizers; price {' or '.join(labels)}.")
        amount = checked_amount(f"The price of {name}", price)
        if by_name.setdefault(full_names[name], amount) != amount:
            raise InputError(f"There are two prices for {name}; give one.")
    return Settings(limit, by_name, volume or DEFAULT_VOLUME if prices else None, context, nfc)


def _amount(name: str, value: int | None) -> int | None:
    check_type(name, value, Real | None, "a number")
    if value is not None and not 1 <= value < LARGEST:
        raise InputError(f"The {name} is {brief(value)}; it must be between 1 and 10^18.")
    return value and int(value)


def _spot_row(corpus: Corpus, number: int | None) -> int:
    """The index of the sentence that is shown in tokens: by default one of middling length."""
    if number is None:
        baseline = next(iter(corpus.texts.values()))
        return sorted(range(len(corpus)), key=lambda row: len(baseline[row]))[len(corpus) // 2]
    if not 1 <= (number := integer("spot", number)) <= len(corpus):
        raise InputError(
            f"{corpus.name} has no sentence {number:,} to show; pass --spot 1 to {len(corpus):,}."
        )
    return number - 1
