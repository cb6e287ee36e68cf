"""Corpora that are a table: which row is the header, and which columns are languages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from isotok.errors import InputError
from isotok.parallel import languages
from isotok.parallel.corpus import Attribution, Rows, Shelf, cell_text
from isotok.parallel.keyed import align, by_key

# A heading with one of these words describes the sentences; its column holds no translation.
_ABOUT_THE_ROW = {
    *("id", "uid", "uuid", "key", "index", "url", "link", "date", "split", "status", "author"),
    *("category", "domain", "topic", "subject", "tag", "tags", "label", "type", "context"),
    *("note", "notes", "comment", "comments", "remarks", "description", "translator"),
}
# What spreadsheets and databases write in a cell that has no value.
_PLACEHOLDERS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#ERROR!", "N/A", "NA", "NULL", "NaN", r"\N"}
# Numbers, dates, truth values, addresses and codes such as `s-012`. `????` and `&#2357;` were text.
_NOT_TEXT = re.compile(
    r"(?!.*(?:\?\?|&#|\\u))(?:[ -@\[-`{-~]*|(?i:true|false)|[!-~]*(?:[0-9]|://)[!-~]*)", re.ASCII
)
_HEADER_WITHIN = 30
_TOTAL = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|count|average|gesamt|summe|totale|итого|合计|合計|कुल)"
    r"(?: rows| sentences| words)?[\W\d]*(?:rows|sentences|words)?\)?",
    re.IGNORECASE,
)
# The headings of a long table, which has a row for each sentence in each language.
_LONG_HEADINGS = {
    "language": re.compile(r"(lang|language|locale)(_?(code|id|tag|name))?|iso_639_3"),
    "text": re.compile(r"text|sentence|translation|string|message|content|value"),
    "id": re.compile(r"(\w+_)?(id|key)|index|no\.?|number|row|line"),
}


class Line(NamedTuple):
    """A row of a table. `place` is what the user's editor calls it, such as "row 7"."""

    place: str
    cells: Sequence[object]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    lines: Sequence[Line]
    notes: tuple[str, ...] = ()


def header_strength(cells: Sequence[object]) -> int:
    """The number of languages that `cells` name. From 2 on, they are a header."""
    is_long = _long_columns([languages.tidy(cell_text(cell)) for cell in cells]).keys()
    return max(len({*_languages(cells)} - {None}), 2 * (is_long >= {"language", "text"}))


def _long_columns(tags: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for tag in sorted(tags, key=len):
        kinds = (kind for kind, name in _LONG_HEADINGS.items() if name.fullmatch(tag.lower()))
        found.setdefault(next(kinds, ""), tag)
    return found


def _languages(cells: Sequence[object]) -> list[languages.Language | None]:
    return [languages.identify(cell_text(cell)) for cell in cells]


def _width(line: Line) -> int:
    return sum(bool(cell_text(cell)) for cell in line.cells)


def from_grid(grid: Sequence[Line]) -> Table:
    """The table in a grid of cells that may have titles above it and blank rows in it."""
    lines = [line for line in grid if _width(line)]
    if not lines:
        return Table([], [])
    top = lines[:_HEADER_WITHIN]
    # A header names languages. Failing that, it is as wide as the rows, less an unnamed index.
    width = min(max(2, _width(top[-1]) - 1), max(map(_width, top)))
    named = (n for n, line in enumerate(top) if header_strength(line.cells) >= 2)
    start = next(named, next(n for n, line in enumerate(top) if _width(line) >= width))
    header = lines[start].cells
    # Exports that were joined repeat their header.
    body = [line for line in lines[start + 1 :] if line.cells != header]
    if body and header_strength(header) >= 2 and _is_second_header(body[0].cells, header):
        del body[0]
    return Table([cell_text(cell) for cell in header], body)


def _is_second_header(cells: Sequence[object], header: Sequence[object]) -> bool:
    """Whether `cells` name the same languages again, as codes below names do."""
    pairs = zip(_languages(cells), _languages(header), strict=False)
    return sum(below is not None and below == above for below, above in pairs) >= 2


def open_table(name: str, table: Table, attribution: Attribution) -> Shelf:
    attribution = attribution.noting(*table.notes)
    if totals := [line.place for line in table.lines if _is_total(line.cells)]:
        table = replace(table, lines=[line for line in table.lines if not _is_total(line.cells)])
        attribution = attribution.noting(f"Left out as totals: {', '.join(totals)}.")
    columns = _columns(table, attribution.source)
    if not table.lines:
        raise InputError(
            f"{attribution.source} has no rows below a header that names the languages; add them."
        )
    long = _long_columns(list(columns))
    is_wide = (
        header_strength([tag for tag in columns if tag not in (long.get("language"), "id")]) > 1
    )
    if not is_wide and "text" in long and _variety(columns.get(long.get("language", ""), ())) > 1:
        return _open_long(name, table, columns, attribution)
    variety = max((_variety(cells) for cells in columns.values() if _is_text(cells)), default=0)
    tags = [tag for tag, cells in columns.items() if _is_language(tag, cells, variety)]
    if sum(languages.identify(tag) is not None for tag in tags) >= 2:
        # Beside named languages, `source` says where a sentence is from.
        tags = [tag for tag in tags if tag != "source"]
    others = [tag for tag in columns if tag not in tags]
    if len(columns) < 2:
        raise InputError(
            f"{attribution.source} has only one column; a corpus needs a column for each language, "
            "or a folder with a file for each."
        )
    if not tags:
        raise InputError(
            f"{attribution.source} has no column of sentences; each row must hold one text for "
            "each language."
        )
    if unused := [tag for tag in others if tag != "id"]:
        attribution = attribution.noting(f"Columns not read as languages: {', '.join(unused)}.")
    return Shelf(
        name, attribution, tags, partial(_read, table, columns, attribution.source), others
    )


def _is_total(cells: Sequence[object]) -> bool:
    """A label beside figures or nothing. Beside its translation, "Total" is a text to measure."""
    texts = [text for cell in cells if not _NOT_TEXT.fullmatch(text := cell_text(cell))]
    return len(texts) == 1 and bool(_TOTAL.fullmatch(texts[0]))


def _open_long(
    name: str, table: Table, columns: dict[str, list[object]], attribution: Attribution
) -> Shelf:
    long = _long_columns(list(columns))
    if "id" not in long:
        raise InputError(
            f"{attribution.source} has a row for each text, but nothing says which belong "
            "together; add a column id that is the same for a sentence in every language."
        )
    # FLORES+ spreads the language over several columns, and numbers each split from 0.
    parts = [columns[tag] for tag in (long["language"], "iso_15924", "variant") if tag in columns]
    keys = columns[long["id"]]
    if _variety(columns.get("split", ())) > 1:
        keys = [f"{split} {key}" for split, key in zip(columns["split"], keys, strict=True)]
    entries: dict[str, list[tuple[str, object, object]]] = {}
    tidy = cache(languages.tidy)
    for line, key, text, *tags in zip(
        table.lines, keys, columns[long["text"]], *parts, strict=True
    ):
        if not (tag := tidy(" ".join(map(cell_text, tags)))):
            raise InputError(f"{attribution.source}: {line.place} names no language; add it.")
        entries.setdefault(tag, []).append((line.place, key, _filled(text)))

    def fetch(tags: Sequence[str]) -> Rows:
        return align({tag: by_key(entries[tag], attribution.source) for tag in tags}, tags)

    return Shelf(name, attribution, list(entries), fetch)


def _filled(cell: object) -> object:
    return None if cell_text(cell) in _PLACEHOLDERS else cell


def _columns(table: Table, source: str) -> dict[str, list[object]]:
    columns: dict[str, list[object]] = {}
    width = max([len(table.header), *(len(line.cells) for line in table.lines)])
    for index in range(width):
        tag = languages.tidy(table.header[index]) if index < len(table.header) else ""
        cells = [line.cells[index] if index < len(line.cells) else None for line in table.lines]
        if tag in columns:
            raise InputError(f"{source} has two columns named {tag}; rename or remove one.")
        if tag:
            columns[tag] = cells
        elif columns or _is_text(cells):
            # Only a leading index may go unnamed: elsewhere the cells have probably shifted.
            for line, cell in zip(table.lines, cells, strict=True):
                if cell_text(cell):
                    raise InputError(
                        f"{source}: {line.place} has text in column {index + 1}, which has no "
                        "heading; name the column, or quote the cell that holds a separator."
                    )
    return columns


def _is_text(cells: Sequence[object]) -> bool:
    filled = [cell for cell in cells if cell_text(cell)]
    texts = sum(isinstance(c, str) and not _NOT_TEXT.fullmatch(cell_text(c)) for c in filled)
    return 2 * texts >= len(filled) > 0


def _variety(cells: Sequence[object]) -> int:
    return len({*map(cell_text, cells)} - {""})


def _is_language(tag: str, cells: Sequence[object], most_variety: int) -> bool:
    texts = [text for cell in cells if (text := cell_text(cell))]
    words = languages.words(tag)
    if words == ["id"]:
        # `id` is also the code of Indonesian, whose sentences have several words.
        return 2 * sum(text.count(" ") >= 2 for text in texts) > len(cells) and _is_text(cells)
    if languages.identify(tag) and _ABOUT_THE_ROW.isdisjoint(words[1:]):
        # An empty column is a language whose translations are missing.
        return _is_text(cells) or not texts
    are_labels = 2 * _variety(cells) <= most_variety
    return _is_text(cells) and not are_labels and _ABOUT_THE_ROW.isdisjoint(words)


def _read(table: Table, columns: dict[str, list[object]], source: str, tags: Sequence[str]) -> Rows:
    places = [line.place for line in table.lines]
    if "id" in columns and "id" not in tags:
        pairs = zip(places, map(cell_text, columns["id"]), strict=True)
        places = [f"{place} (id {key})" if key else place for place, key in pairs]
    for tag in tags:
        for place, cell in zip(places, columns[tag], strict=True):
            if isinstance(cell, list | dict | bytes):
                raise InputError(f"{source}: the {tag} cell of {place} must be one text.")
    return Rows(places, {tag: [cell_text(_filled(cell)) for cell in columns[tag]] for tag in tags})
