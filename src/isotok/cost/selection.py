"""Which corpora and languages a run measures, and which language is the baseline of each."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from isotok.cost.report import Skipped
from isotok.errors import InputError, MissingExtraError, SourceError
from isotok.parallel.corpus import Corpus, Shelf
from isotok.parallel.named import NAMED
from isotok.parallel.reading import CorpusSource, open_corpus, open_together


def select(
    sources: Sequence[CorpusSource],
    *,
    baseline: str,
    langs: Sequence[str],
    may_lack_langs: bool,
    limit: int | None,
) -> tuple[list[Corpus], list[Skipped]]:
    """The corpora that can be had, each with its baseline as the first language."""
    together = open_together(sources, baseline)
    shelves, skipped = ([together], []) if together else _open_all(sources)
    absent = [wanted for wanted in langs if not any(shelf.find(wanted) for shelf in shelves)]
    # A preset's languages may be absent, as may those that only a skipped corpus has, as long as
    # two are left to compare.
    if absent and (len(langs) - len(absent) < 2 or not (may_lack_langs or skipped)):
        have = "; ".join(f"{shelf.name} has {shelf.listing()}" for shelf in shelves)
        raise InputError(f"There is no language {' or '.join(absent)}: {have}; pick with --langs.")
    corpora = []
    for shelf in shelves:
        base = shelf.pick(baseline, "pass --baseline with")
        tags = [tag for tag in map(shelf.find, langs) if tag] if langs else shelf.languages
        corpora.append(shelf.read([base, *tags], limit))
    return corpora, skipped


def _open_all(sources: Sequence[CorpusSource]) -> tuple[list[Shelf], list[Skipped]]:
    shelves: list[Shelf] = []
    skipped = []
    for source in sources:
        try:
            shelves.append(open_corpus(source))
        except (SourceError, MissingExtraError) as error:
            if str(source).lower() not in NAMED or Path(str(source)).exists():
                raise
            skipped.append(Skipped("corpus", str(source), str(error)))
    if not shelves:
        raise SourceError(" ".join(["No corpus can be read.", *(item.reason for item in skipped)]))
    names = [shelf.name for shelf in shelves]
    shelves = [
        shelf if names.count(shelf.name) == 1 else replace(shelf, name=shelf.attribution.source)
        for shelf in shelves
    ]
    if len({shelf.name for shelf in shelves}) < len(shelves):
        raise InputError(f"Two of the corpora ({', '.join(names)}) are the same; give each once.")
    return shelves, skipped
