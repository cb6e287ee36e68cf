"""A run: every language of every corpus under every tokenizer."""

import hashlib
import math
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Self, TypeVar

import orjson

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
from isotok.cost.report import CorpusInfo, CrossCheck, Report, Section, Settings, Skipped, Spot
from isotok.cost.rows import build_grid, method
from isotok.cost.selection import select
from isotok.cost.sentences import Sentences
from isotok.cost.workers import DOWNLOAD_WORKERS, side_by_side
from isotok.display import printable
from isotok.errors import InputError, SourceError
from isotok.parallel.corpus import Corpus
from isotok.parallel.languages import display_names
from isotok.parallel.named import BUILT_IN
from isotok.parallel.reading import CorpusSource
from isotok.tokenizer import Tokenizer

T = TypeVar("T")
# Takes what is being done, the steps finished and the steps in all (0 where unknown).
Progress = Callable[[str, int, int], None]
Tokenizers = TokenizerSource | Sequence[TokenizerSource] | Mapping[str, TokenizerSource]

DEFAULT_VOLUME = 1_000_000


class NoTokenizerError(SourceError):
    """Not one of the tokenizers can be loaded; `skipped` has the reason for each."""

    def __init__(self, skipped: list[Skipped]) -> None:
        super().__init__(" ".join(["No tokenizer can be loaded.", *(s.reason for s in skipped)]))
        self.skipped = skipped

    def __reduce__(self) -> tuple[type[Self], tuple[list[Skipped]]]:
        # An exception is otherwise rebuilt from its message when it leaves a worker process.
        return type(self), (self.skipped,)


def measure(
    corpora: CorpusSource | Sequence[CorpusSource] = (),
    tokenizers: Tokenizers = (),
    *,
    preset: str | None = None,
    baseline: str = "en",
    langs: Sequence[str] = (),
    limit: int | None = None,
    prices: Mapping[str, float] | None = None,
    volume: int | None = None,
    context: int | None = None,
    spot: int | None = None,
    nfc: bool | None = None,
    cross_check: bool = True,
    progress: Progress = lambda task, done, total: None,
) -> Report:
    """Measure what each language of `corpora` costs under each of `tokenizers`.

    The arguments are the options of `isotok cost`. A tokenizer is whatever `isotok.load` takes, or
    a `Tokenizer`; pass a mapping to choose their names. What cannot be had is listed in
    `Report.skipped`.
    """
    chosen = _preset(preset)
    sources = _by_name(chosen.tokenizers) | _by_name(tokenizers) or _by_name(DEFAULT_TOKENIZERS)
    nfc = chosen.nfc if nfc is None else bool(nfc)
    settings = _settings(list(sources), limit, prices or {}, volume, context, nfc)
    progress("Reading the corpus", 0, 0)
    if isinstance(corpora, str | os.PathLike | Corpus):
        corpora = [corpora]
    if isinstance(langs, str):
        langs = [langs]
    selected, skipped = select(
        corpora or [BUILT_IN],
        baseline=baseline,
        langs=langs or chosen.langs,
        may_lack_langs=not langs,
        limit=limit,
    )
    spots = [_spot_row(corpus, spot) for corpus in selected]
    progress("Loading tokenizers", 0, 0)
    counters = _sift(load_counters(sources), skipped)
    if not counters:
        raise NoTokenizerError([item for item in skipped if item.kind == "tokenizer"])
    recounters: list[Recounter] = []
    if cross_check:
        progress("Loading the reference libraries", 0, 0)
        for found in side_by_side(open_recounters, counters, DOWNLOAD_WORKERS):
            recounters += _sift(found, skipped)
    infos = [counter.info for counter in counters]
    report = Report(infos, [], skipped, [], settings, method(settings))
    for corpus, row in zip(selected, spots, strict=True):
        run = _CorpusRun(corpus, nfc, progress)
        report.sections.append(run.section(counters, settings, row))
        report.cross_checks.extend(run.cross_checks(recounters))
    return report


class _CorpusRun:
    def __init__(self, corpus: Corpus, nfc: bool, progress: Progress) -> None:
        self._corpus = corpus
        self._progress = progress
        self._sentences = {lang: Sentences(texts, nfc) for lang, texts in corpus.texts.items()}
        self._counts: dict[tuple[str, str], Counts] = {}

    def section(self, counters: Sequence[Counter], settings: Settings, row: int) -> Section:
        total = len(counters) * len(self._sentences)
        with closing(count_all(counters, self._sentences)) as results:
            for done, (key, counts) in enumerate(results, 1):
                self._counts[key] = counts
                self._progress(f"Counting {self._corpus.name}", done, total)
        info = self._info()
        tokenizers = [counter.info for counter in counters]
        grid = build_grid(info, self._sentences, tokenizers, self._counts, settings)
        texts_shown = {lang: sentences.texts[row] for lang, sentences in self._sentences.items()}
        tokens = {
            lang: {counter.info.name: counter.show(text) for counter in counters}
            for lang, text in texts_shown.items()
        }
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
        provenance = self._corpus.provenance
        return CorpusInfo(
            name=self._corpus.name,
            source=provenance.source,
            licence=provenance.licence,
            revision=provenance.revision,
            notes=list(provenance.notes),
            sha256=digest.hexdigest(),
            n_sentences=len(self._corpus),
            baseline=next(iter(self._corpus.texts)),
            languages=display_names(self._corpus.texts),
        )


def _sift(items: Sequence[T | Skipped], skipped: list[Skipped]) -> list[T]:
    """The items that are usable; the others are added to `skipped`."""
    skipped += [item for item in items if isinstance(item, Skipped)]
    return [item for item in items if not isinstance(item, Skipped)]


def _preset(name: str | None) -> Preset:
    if name is not None and name not in PRESETS:
        raise InputError(f"There is no preset {name}; choose from {', '.join(PRESETS)}.")
    return PRESETS[name] if name else Preset((), ())


def _by_name(tokenizers: Tokenizers) -> dict[str, TokenizerSource]:
    if isinstance(tokenizers, Mapping):
        return dict(tokenizers)
    if isinstance(tokenizers, str | os.PathLike | Tokenizer):
        tokenizers = [tokenizers]
    named: dict[str, TokenizerSource] = {}
    for number, source in enumerate(tokenizers, 1):
        if isinstance(source, Tokenizer):
            name = source.spec.origin.source
            named[name if name and name not in named else f"tokenizer {number}"] = source
        else:
            named[printable(os.fspath(source))] = source
    return named


def _settings(
    names: Sequence[str],
    limit: int | None,
    prices: Mapping[str, float],
    volume: int | None,
    context: int | None,
    nfc: bool,
) -> Settings:
    for option, value in (("volume", volume), ("context", context)):
        if value is not None and not 0 < value < 10**18:
            raise InputError(f"The {option} is {value}; it must be between 1 and 10^18.")
    if volume is not None and not prices:
        raise InputError("A volume needs a price; pass --price TOKENIZER=AMOUNT.")
    labels = short_labels(names)
    full_names = dict(zip(labels, names, strict=True)) | {name: name for name in names}
    by_name: dict[str, float] = {}
    for name, price in prices.items():
        if name not in full_names:
            raise InputError(
                f"There is a price for {name}, which is not among the tokenizers "
                f"({', '.join(labels)})."
            )
        if not math.isfinite(price) or price < 0:
            raise InputError(f"The price of {name} is {price}; it must be zero or more.")
        if by_name.setdefault(full_names[name], float(price)) != price:
            raise InputError(f"There are two prices for {name}; give one.")
    return Settings(limit, by_name, volume or DEFAULT_VOLUME if prices else None, context, nfc)


def _spot_row(corpus: Corpus, number: int | None) -> int:
    """The index of the sentence that is shown in tokens: by default one of middling length."""
    if number is None:
        baseline = next(iter(corpus.texts.values()))
        return sorted(range(len(corpus)), key=lambda row: len(baseline[row]))[len(corpus) // 2]
    if not 1 <= number <= len(corpus):
        raise InputError(
            f"{corpus.name} has no sentence {number:,} to show; pass --spot 1 to {len(corpus):,}."
        )
    return number - 1
