"""From a corpus, as a user names it, to its sentences."""

import os
from collections.abc import Sequence
from pathlib import Path

from isotok.display import printable
from isotok.errors import InputError, SourceError, as_source_errors
from isotok.parallel.corpus import Corpus, Provenance, Shelf
from isotok.parallel.folders import open_folder
from isotok.parallel.named import BUILT_IN, NAMED
from isotok.parallel.table_files import read_table
from isotok.parallel.tables import open_table

CorpusSource = str | os.PathLike[str] | Corpus


def read_corpus(
    source: str | os.PathLike[str] = BUILT_IN,
    *,
    langs: Sequence[str] | None = None,
    limit: int | None = None,
) -> Corpus:
    """Read a folder of aligned files, a table, or a corpus known by name.

    `langs` picks languages, by any of their codes; `limit` keeps the first rows. Sentences are
    stripped and otherwise left as they are. Anything that does not line up is an `InputError`.
    """
    shelf = open_corpus(source)
    if isinstance(langs, str):
        langs = [langs]
    tags = []
    for wanted in langs or shelf.languages:
        if (tag := shelf.find(wanted)) is None:
            raise InputError(f"{shelf.name} has no language {wanted}; it has {shelf.listing()}.")
        tags.append(tag)
    return shelf.read(tags, limit)


@as_source_errors()
def open_corpus(source: CorpusSource) -> Shelf:
    if isinstance(source, Corpus):
        texts = source.texts
        return Shelf(
            source.name,
            source.provenance,
            list(texts),
            lambda tags, limit: {tag: texts[tag][:limit] for tag in tags},
        )
    path = Path(source)
    provenance = Provenance(printable(str(source)))
    if str(source) and path.is_dir():
        return open_folder(printable(path.resolve().name), path.iterdir(), provenance)
    if path.is_file():
        return open_table(printable(path.stem), read_table(path), provenance)
    if opener := NAMED.get(str(source).lower()):
        return opener()
    raise SourceError(
        f"{source} is no file or folder, and not the name of a corpus ({', '.join(NAMED)})."
    )
