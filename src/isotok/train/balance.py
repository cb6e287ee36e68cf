"""Matching training files with the languages of a parallel corpus."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from isotok.errors import InputError
from isotok.train.files import TextFile

if TYPE_CHECKING:
    from isotok.parallel.reading import CorpusSource


class Group(NamedTuple):
    """The files of one language, and its side of the parallel corpus."""

    files: Sequence[TextFile]
    sentences: Sequence[str] = ()


def by_language(files: Sequence[TextFile], corpus: "CorpusSource") -> list[Group]:
    from isotok.parallel.reading import open_corpus

    shelf = open_corpus(corpus)
    grouped: dict[str, list[TextFile]] = {}
    for file in files:
        name, language = file.source.name, file.source.language
        if (tag := shelf.find(language)) is None:
            way = f"LANG={name}" if file.source.documents is None else "Texts(..., language=LANG)"
            raise InputError(
                f"{shelf.name} has no language {language}, which is taken to be that of {name}; "
                f"write {way} with one of {shelf.listing()}."
            )
        grouped.setdefault(tag, []).append(file)
    if len(grouped) < 2:
        raise InputError(
            f"All training files are in one language, {next(iter(grouped))}, so there is nothing "
            "to balance; add files in another, or leave out --balance."
        )
    # Sorted, so that the order of the files decides no tie.
    tags = sorted(grouped)
    texts = shelf.read(tags, None).texts
    return [Group(grouped[tag], texts[tag]) for tag in tags]
