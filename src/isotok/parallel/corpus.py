"""A parallel corpus, before and after its sentences are read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from isotok import unicode
from isotok.errors import InputError, InputTypeError
from isotok.parallel import languages
from isotok.unicode.charset import ranges

WHITE_SPACE = "".join(
    chr(point) for span in ranges(unicode.char_set("white_space")) for point in range(*span)
)


@dataclass(frozen=True)
class Provenance:
    source: str = ""
    licence: str | None = None
    revision: str | None = None
    # What a reader of the results should know: who wrote the text, what was left out.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Corpus:
    """The same sentences in several languages: `texts[language][i]` all say the same."""

    name: str
    texts: Mapping[str, Sequence[str]] = field(repr=False)
    provenance: Provenance = Provenance()

    def __post_init__(self) -> None:
        if not any(len(sentences) for sentences in self.texts.values()):
            raise InputError(f"{self.name} has no sentences.")
        longest = max(self.texts, key=lambda language: len(self.texts[language]))
        for language, sentences in self.texts.items():
            if isinstance(sentences, str) or not all(isinstance(s, str) for s in sentences):
                raise InputTypeError(f"{self.name}: {language} must be a list of strings.")
            if len(sentences) != len(self.texts[longest]):
                raise InputError(
                    f"{self.name}: {language} ends at row {len(sentences):,} but {longest} has "
                    f"{len(self.texts[longest]):,} rows; a parallel corpus must line up."
                )
            for row, sentence in enumerate(sentences, 1):
                if not sentence.strip(WHITE_SPACE):
                    raise missing_translation(self.name, f"row {row:,}", language)

    def __len__(self) -> int:
        return len(next(iter(self.texts.values())))


@dataclass(frozen=True)
class Shelf:
    """A corpus whose languages are known but not read yet, so only those picked must be sound."""

    name: str
    provenance: Provenance
    languages: Sequence[str]
    # Takes languages and a limit on the rows; gives their sentences.
    fetch: Callable[[Sequence[str], int | None], Mapping[str, Sequence[str]]]
    # Columns that do not look like languages, but are read as such when they are named.
    others: Sequence[str] = ()

    def find(self, wanted: str) -> str | None:
        named = (tag for tag in self.others if languages.words(tag) == languages.words(wanted))
        return languages.find(wanted, self.languages, self.name) or next(named, None)

    def listing(self) -> str:
        more = f" and {len(self.languages) - 20} more" if len(self.languages) > 20 else ""
        return ", ".join(tag[:30] for tag in self.languages[:20]) + more

    def read(self, tags: Sequence[str], limit: int | None) -> Corpus:
        if limit is not None and limit < 1:
            raise InputError(f"The limit is {limit}; it must be at least 1.")
        return Corpus(self.name, self.fetch(list(dict.fromkeys(tags)), limit), self.provenance)


def missing_translation(where: object, row: str, language: str) -> InputError:
    return InputError(
        f"{where}: {row} has no {language} text; add the translation, remove the row in every "
        "language, or leave the language out with --langs."
    )
