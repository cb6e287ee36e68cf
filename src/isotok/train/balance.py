"""Balanced training: the training files by language, each with its side of a parallel corpus.

If the corpus takes 900 tokens in English and 2,400 in Hindi, the next merge is the commonest pair
of the Hindi files. It applies to all languages, and Hindi goes on picking until another is dearer.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from isotok.corpus.passes import TextFile
from isotok.errors import InputError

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
        source = file.source
        way = f"LANG={source.name}" if source.documents is None else "Texts(..., language=LANG)"
        tag = shelf.pick(source.language, f"to name that of {source.name}, write {way} with")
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
