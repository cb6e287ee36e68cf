"""The results of a run, as `token_cost.json` stores them; docs/cost.md describes each field."""

import platform
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, Literal, NamedTuple

from isotok import __version__
from isotok.arguments import check_type, string
from isotok.errors import InputError

FORMAT = "isotok-token-cost"
FORMAT_VERSION = 2
_PACKAGES = ("numpy", "huggingface_hub", "tokenizers", "sentencepiece", "tiktoken")

Limit = Literal["vocabulary", "split", "both"]
Remedy = Literal["adapt", "extend"]


@dataclass(kw_only=True)
class Row:
    """One language of one corpus under one tokenizer."""

    tokenizer: str
    tokenizer_version: str | None
    dataset: str
    lang: str
    n_sentences: int
    tokens: int
    chars: int
    words: int
    tokens_per_char: float
    tokens_per_word: float
    ratio: float | None
    unk_tokens: int
    ratio_low: float | None
    ratio_high: float | None
    ratio_p95: float | None
    bytes: int
    bytes_per_token: float | None
    spaced: bool
    lossy: bool
    lossy_sentences: int
    lost_chars: int
    lost_share: float
    lost_examples: list[str]
    floor_tokens: int | None
    floor_ratio: float | None
    fragment_share: float | None
    limited_by: Limit | None = None
    cause: str = ""
    rank_tokens: int | None = None
    rank_ratio: int | None = None
    close_to_best: bool = False
    gini: float = 0.0
    cost: float | None = None
    context_sentences: float | None = None
    context_chars: int | None = None
    nfc_tokens: int

    @property
    def nfc_saving(self) -> float | None:
        """The share of the tokens that NFC would save, where that is worth telling."""
        saved = self.tokens - self.nfc_tokens
        return saved / self.tokens if 100 * saved >= self.tokens > 0 else None


@dataclass(frozen=True)
class Total:
    """One tokenizer over the languages of a corpus, each weighted by its share of the traffic."""

    tokenizer: str
    dataset: str
    tokens_per_sentence: float
    ratio: float | None
    cost: float | None
    lossy: bool
    lost_chars: int


@dataclass(frozen=True)
class Settings:
    limit: int | None
    prices: dict[str, float]
    volume: int | None
    context: int | None
    nfc: bool
    shares: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class TokenizerInfo:
    name: str
    label: str
    revision: str | None
    sha256: str | None
    vocab_size: int
    # What it was loaded from, and the command that can enlarge it.
    source: str = ""
    remedy: Remedy | None = None

    @property
    def version(self) -> str | None:
        return self.revision or (self.sha256 and f"sha256:{self.sha256}")


@dataclass(frozen=True)
class CorpusInfo:
    name: str
    source: str
    licence: str | None
    revision: str | None
    notes: list[str]
    sha256: str
    n_sentences: int
    baseline: str
    # Tag to English name, the baseline first.
    languages: dict[str, str]


@dataclass(frozen=True)
class Skipped:
    kind: Literal["tokenizer", "corpus", "cross-check"]
    name: str
    reason: str


@dataclass(frozen=True)
class CrossCheck:
    tokenizer: str
    dataset: str
    implementation: str
    file: str
    sentences: int
    mismatches: int
    mismatches_by_lang: dict[str, int]


class Shown(NamedTuple):
    """Whole characters, and the number of tokens that they take."""

    text: str
    tokens: int
    unknown: bool


@dataclass(frozen=True)
class Spot:
    """One row of a corpus: its text by language, and its tokens by language and tokenizer."""

    number: int
    texts: dict[str, str]
    tokens: dict[str, dict[str, list[Shown]]]


@dataclass(frozen=True)
class Section:
    """The results for one corpus."""

    corpus: CorpusInfo
    # By language, then by tokenizer.
    grid: dict[str, dict[str, Row]]
    spot: Spot
    totals: list[Total] = field(default_factory=list)

    def rows(self) -> Iterator[Row]:
        return (row for by_tokenizer in self.grid.values() for row in by_tokenizer.values())

    def column(self, tokenizer: str) -> list[Row]:
        return [by_tokenizer[tokenizer] for by_tokenizer in self.grid.values()]

    def best(self, lang: str) -> Row | None:
        """The row with the fewest tokens among those that keep the text."""
        return next((row for row in self.grid[lang].values() if row.rank_tokens == 1), None)


@dataclass(frozen=True, repr=False)
class Report:
    tokenizers: list[TokenizerInfo]
    sections: list[Section]
    skipped: list[Skipped]
    cross_checks: list[CrossCheck]
    settings: Settings
    method: dict[str, Any]
    created: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")

    @property
    def rows(self) -> list[Row]:
        return [
            row
            for section in self.sections
            for tokenizer in self.tokenizers
            for row in section.column(tokenizer.name)
        ]

    @property
    def totals(self) -> list[Total]:
        return [total for section in self.sections for total in section.totals]

    @property
    def labels(self) -> dict[str, str]:
        return {tokenizer.name: tokenizer.label for tokenizer in self.tokenizers}

    def row(self, tokenizer: str, lang: str, dataset: str | None = None) -> Row:
        """One row, of the first corpus unless `dataset` names another."""
        sections = {section.corpus.name: section for section in self.sections}
        tokenizer, lang = string("tokenizer", tokenizer), string("lang", lang)
        check_type("dataset", dataset, str | None, "a str")
        try:
            return (sections[dataset] if dataset else self.sections[0]).grid[lang][tokenizer]
        except KeyError:
            raise InputError(
                f"The report has no row for {tokenizer} and {lang}; give a tokenizer, lang and "
                "dataset as its rows spell them."
            ) from None

    def to_dict(self) -> dict[str, Any]:
        """The content of `token_cost.json`, which holds none of the corpus's sentences."""
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "created": self.created,
            "platform": platform.platform(),
            "versions": versions(),
            "method": self.method,
            "settings": asdict(self.settings),
            "corpora": [asdict(section.corpus) for section in self.sections],
            "tokenizers": list(map(asdict, self.tokenizers)),
            "skipped": list(map(asdict, self.skipped)),
            "cross_checks": list(map(asdict, self.cross_checks)),
            "rows": [dict(vars(row)) for row in self.rows],
            "totals": list(map(asdict, self.totals)),
        }


def versions() -> dict[str, str]:
    installed = {
        package: release.version
        for package in _PACKAGES
        for release in metadata.distributions(name=package)
    }
    return {"isotok": __version__, "python": platform.python_version(), **installed}
