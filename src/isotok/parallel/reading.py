"""From a corpus, as a user names it, to its sentences."""

import os
from collections.abc import Sequence
from pathlib import Path

from isotok.arguments import path_name, strings
from isotok.display import printable
from isotok.errors import SourceError, as_source_errors
from isotok.io.presence import is_file
from isotok.parallel.corpus import Attribution, Corpus, Rows, Shelf
from isotok.parallel.folders import language_of, open_folder
from isotok.parallel.languages import find, identify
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
    stripped and otherwise left as they are. A few rows with an empty cell are left out. What
    does not line up, and text that was destroyed, is an `InputError`.
    """
    shelf = open_corpus(source)
    wanted = language_list(langs) or shelf.languages
    return shelf.read([shelf.pick(lang, "choose") for lang in wanted], limit)


def language_list(langs: Sequence[str] | None) -> list[str]:
    given = [langs] if isinstance(langs, str) else () if langs is None else langs
    return strings("langs", given, "a list of languages")


@as_source_errors()
def open_together(sources: Sequence[CorpusSource], baseline: str) -> Shelf | None:
    """One corpus, if the sources are its files, such as en.json and hi.json."""
    paths = [_path(source) for source in sources if not isinstance(source, Corpus)]
    tags = [
        tag for path in paths if path.is_file() and (tag := language_of(path)) and identify(tag)
    ]
    if not 1 < len({*tags}) == len(sources) or not find(baseline, tags, "the files given"):
        return None
    attribution = Attribution(printable(", ".join(map(str, paths))))
    return open_folder(printable(paths[0].resolve().parent.name), paths, attribution)


@as_source_errors()
def open_corpus(source: CorpusSource) -> Shelf:
    if isinstance(source, Corpus):
        texts, places = source.texts, [f"row {n:,}" for n in range(1, len(source) + 1)]
        return Shelf(
            source.name,
            source.attribution,
            list(texts),
            lambda tags: Rows(places, {tag: list(texts[tag]) for tag in tags}),
        )
    path = _path(source)
    attribution = Attribution(printable(str(source)))
    if str(source) and path.is_dir():
        return open_folder(printable(path.resolve().name), path.iterdir(), attribution)
    if is_file(path):
        return open_table(printable(path.stem), read_table(path), attribution)
    if opener := NAMED.get(str(source).lower()):
        return opener()
    raise SourceError(
        f"{source} is no file or folder; check the path, or name one of {', '.join(NAMED)}."
    )


def _path(source: object) -> Path:
    return Path(path_name("A parallel corpus", source, "a path, a name or a Corpus"))
