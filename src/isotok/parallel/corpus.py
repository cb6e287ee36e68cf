"""A parallel corpus, before and after its sentences are read."""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from isotok import unicode
from isotok.arguments import check_type, integer, listed, string, wrong_type
from isotok.display import counted, first_few, printable
from isotok.errors import InputError
from isotok.parallel import languages
from isotok.parallel.damage import find_damage

WHITE_SPACE = unicode.white_space()
# With more gaps than this, the rows that are left no longer stand for the corpus.
_MOST_INCOMPLETE = 0.25
_PLACES_NAMED = 5


def cell_text(value: object) -> str:
    if value is None or value != value:
        return ""
    return str(value).strip(WHITE_SPACE).replace("\r\n", "\n")


@dataclass(frozen=True)
class Attribution:
    source: str = ""
    licence: str | None = None
    revision: str | None = None
    # What a reader of the results should know: who wrote the text, what was left out.
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> "Attribution":
        return replace(self, notes=self.notes + notes)


@dataclass(frozen=True)
class Corpus:
    """The same sentences in several languages: `texts[language][i]` all say the same."""

    name: str
    texts: Mapping[str, Sequence[str]] = field(repr=False)
    attribution: Attribution = Attribution()

    def __post_init__(self) -> None:
        string("name", self.name)
        check_type("texts", self.texts, Mapping, "a dict from each language to its sentences")
        for language, sentences in self.texts.items():
            name = f"{self.name}: {string('A language', language)}"
            check_type(name, sentences, Sized, "a list of strings")
            if isinstance(sentences, set | frozenset):
                raise wrong_type(name, "in an order, which lines it up: a list", sentences)
            for sentence in listed(name, sentences, "a list of strings"):
                if type(sentence) is not str:
                    string(f"{name}'s sentence", sentence)
        if not any(len(sentences) for sentences in self.texts.values()):
            raise InputError(f"{self.name} has no sentences; give at least one in each language.")
        longest = max(self.texts, key=lambda language: len(self.texts[language]))
        for language, sentences in self.texts.items():
            if len(sentences) != len(self.texts[longest]):
                raise InputError(
                    f"{self.name}: {language} ends at row {len(sentences):,} but {longest} has "
                    f"{len(self.texts[longest]):,} rows; a parallel corpus must line up."
                )
            for row, sentence in enumerate(sentences, 1):
                if not sentence.strip(WHITE_SPACE):
                    raise InputError(
                        f"{self.name}: row {row:,} has no {language} text; add the translation, "
                        "or remove the row in every language."
                    )

    def __len__(self) -> int:
        return len(next(iter(self.texts.values())))


class Rows(NamedTuple):
    """Aligned texts, empty where one is missing, and what the user's editor calls each row."""

    places: Sequence[str]
    texts: Mapping[str, Sequence[str]]

    def take(self, rows: Sequence[int]) -> "Rows":
        texts = {tag: [column[row] for row in rows] for tag, column in self.texts.items()}
        return Rows([self.places[row] for row in rows], texts)

    def name(self, rows: Sequence[int]) -> str:
        return first_few([printable(self.places[row]) for row in rows], _PLACES_NAMED)


@dataclass(frozen=True)
class Shelf:
    """A corpus whose languages are known but not read yet, so only those picked must be sound."""

    name: str
    attribution: Attribution
    languages: Sequence[str]
    fetch: Callable[[Sequence[str]], Rows]
    # Columns that do not look like languages, but are read as such when they are named.
    others: Sequence[str] = ()

    def find(self, wanted: str) -> str | None:
        named = (tag for tag in self.others if languages.words(tag) == languages.words(wanted))
        return languages.find(wanted, self.languages, self.name) or next(named, None)

    def pick(self, wanted: str, way_out: str) -> str:
        """`way_out` goes on with "one of" and the languages."""
        if (tag := self.find(wanted)) is None:
            raise InputError(
                f"{self.name} has no language {wanted}; {way_out} one of {self.listing()}."
            )
        return tag

    def listing(self) -> str:
        return first_few([tag[:30] for tag in self.languages], 20)

    def read(self, tags: Sequence[str], limit: int | None) -> Corpus:
        limit = None if limit is None else integer("limit", limit, least=1)
        rows = self.fetch(list(dict.fromkeys(tags)))
        where = self.attribution.source or self.name
        rows, notes = _complete(rows.take(range(len(rows.places))[:limit]), where)
        corpus = Corpus(self.name, rows.texts, self.attribution.noting(*notes))
        for damage in find_damage(rows.texts):
            raise InputError(
                f"{where}: in {len(damage.rows):,} of {counted(len(corpus), 'row')} "
                f"({rows.name(damage.rows)}), {damage.language} {damage.cause}; {damage.way_out}, "
                "or leave the language out with --langs."
            )
        return corpus


def _complete(rows: Rows, where: str) -> tuple[Rows, tuple[str, ...]]:
    """The rows that every language has, and a note on the others."""
    if all(map(all, rows.texts.values())):
        return rows, ()
    gaps = {tag: [n for n, text in enumerate(c) if not text] for tag, c in rows.texts.items()}
    incomplete = {row for found in gaps.values() for row in found}
    total = len(rows.places)
    if len(incomplete) > _MOST_INCOMPLETE * total:
        worst = max(gaps, key=lambda tag: len(gaps[tag]))
        raise InputError(
            f"{where}: {rows.name(gaps[worst])} {'have' if gaps[worst][1:] else 'has'} "
            f"no {worst} text, and {len(incomplete):,} of {counted(total, 'row')} lack a "
            "language, too many to leave out; add the translations, remove those rows, or "
            "leave the language out with --langs."
        )
    note = (
        f"Left out in every language: {counted(len(incomplete), 'row')} with an empty cell "
        f"({rows.name(sorted(incomplete))})."
    )
    return rows.take([row for row in range(total) if row not in incomplete]), (note,)
