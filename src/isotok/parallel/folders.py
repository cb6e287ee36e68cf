"""Corpora that are a folder with one file for each language."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib.resources.abc import Traversable

from isotok.corpus.tables import json_lines, parse_json, read_text
from isotok.display import printable
from isotok.errors import InputError
from isotok.parallel import languages
from isotok.parallel.corpus import WHITE_SPACE, Attribution, Rows, Shelf
from isotok.parallel.keyed import align, by_key, messages
from isotok.parallel.table_files import parquet_rows

_TEXT_SUFFIXES = {"txt", "text", "dev", "devtest", "test", "train", "jsonl"}
# Hidden files, editors' leftovers, the papers that come with a data set, and our own output.
_NOT_CORPUS = re.compile(
    r"[.~#]|.*(~|\.txt\.bak)$|(readme|licen[cs]e|copying|notice|citation|metadata|spot_check)"
    r"(\b|_)",
    re.IGNORECASE | re.ASCII,
)


def open_folder(name: str, entries: Iterable[Traversable], attribution: Attribution) -> Shelf:
    # Shortest first, so that NTREX's `ref.spa` is Spanish and `ref-2.spa` its second version.
    entries = sorted(entries, key=lambda file: (len(file.name), file.name))
    tags = {file: language_of(file) for file in entries if not _NOT_CORPUS.match(file.name)}
    # Beside files of lines, locale files and subfolders are something else.
    if sum(bool(tag) and _is_lines(file) for file, tag in tags.items()) >= 2:
        tags = {file: tag if _is_lines(file) else None for file, tag in tags.items()}
    files: dict[str, Traversable] = {}
    unused = []
    for file, tag in tags.items():
        if tag:
            files[_unique(tag, file, files)] = file
        elif not file.is_dir() and not file.name.startswith(("token_cost.", "report.")):
            unused.append(printable(file.name))
    if len(files) < 2:
        raise InputError(
            f"{attribution.source} does not hold a file for each of two or more languages; "
            "name them like en.txt and hi.txt, or give the path of a table or of a subfolder."
        )
    if unused:
        attribution = attribution.noting(
            f"Files not read as languages: {', '.join(sorted(unused))}."
        )
    return Shelf(name, attribution, sorted(files), partial(_read, files))


def _is_lines(file: Traversable) -> bool:
    return not file.is_dir() and _suffix(file) not in ("json", "parquet")


def _suffix(file: Traversable) -> str:
    return file.name.rpartition(".")[2].lower()


def language_of(file: Traversable) -> str | None:
    parts = file.name.split(".")
    if not _is_lines(file):
        if file.is_dir() and not _locale_files(file):
            return None
        return next((languages.tidy(p) for p in reversed(parts) if languages.identify(p)), None)
    is_text = len(parts) == 1
    while len(parts) > 1 and parts[-1].lower() in _TEXT_SUFFIXES:
        is_text = True
        parts.pop()
    if not is_text:
        return languages.tidy(parts[-1]) if languages.identify(parts[-1]) else None
    known = (part for part in reversed(parts) if languages.identify(part))
    return languages.tidy(next(known, parts[-1]))


def _unique(tag: str, file: Traversable, files: Mapping[str, Traversable]) -> str:
    if tag not in files:
        return tag
    for number in re.finditer(r"[-_]([0-9]+)(?=\.)", file.name):
        if file.name[: number.start()] + file.name[number.end() :] == files[tag].name:
            return f"{tag}-{number[1]}"
    raise InputError(
        f"{files[tag]} and {file.name} both hold {tag}; keep one file for each language."
    )


def _read(files: Mapping[str, Traversable], tags: Sequence[str]) -> Rows:
    picked = {tag: files[tag] for tag in tags}
    if any(not _is_lines(file) or _suffix(file) == "jsonl" for file in picked.values()):
        return align({tag: by_key(_entries(file), file) for tag, file in picked.items()}, tags)
    lines = {tag: _lines(file) for tag, file in picked.items()}
    _check_lengths(picked, lines)
    rows = list(zip(*lines.values(), strict=True))
    places = [f"line {number:,}" for number in range(1, len(rows) + 1)]
    return Rows(places, lines).take([row for row, cells in enumerate(rows) if any(cells)])


def _lines(file: Traversable) -> list[str]:
    text = read_text(file).replace("\n\ufeff", "\n").rstrip(WHITE_SPACE)
    return [line.strip(WHITE_SPACE) for line in text.split("\n")] if text else []


def _check_lengths(files: Mapping[str, Traversable], lines: Mapping[str, list[str]]) -> None:
    usual = Counter(map(len, lines.values())).most_common(1)[0][0]
    model = next(tag for tag in lines if len(lines[tag]) == usual)
    for tag, found in lines.items():
        if len(found) != usual:
            short = tag if len(found) < usual else model
            raise InputError(
                f"{files[tag]} has {len(found):,} lines but {files[model].name} has {usual:,}, so "
                f"line {min(len(found), usual) + 1:,} has no {short} text; "
                "the files of a parallel corpus must line up."
            )


def _locale_files(folder: Traversable) -> list[Traversable]:
    return [f for f in folder.iterdir() if _suffix(f) == "json" and not f.name.startswith(".")]


def _entries(file: Traversable) -> Iterable[tuple[str, object, object]]:
    if file.is_dir():
        return messages({f.name: parse_json(read_text(f), f) for f in _locale_files(file)})
    if _suffix(file) == "json":
        content = parse_json(read_text(file), file)
        if not isinstance(content, dict):
            raise InputError(f'{file} must give each text a key, like {{"greeting": "Hello"}}.')
        # Some frameworks put the whole file under the language's code.
        if len(content) == 1 and languages.identify(key := next(iter(content))):
            content = content[key] if isinstance(content[key], dict) else content
        return messages(content)
    if _suffix(file) == "parquet":
        return _records(enumerate(parquet_rows(file), 1), "row", file)
    return _records(json_lines(file), "line", file)


def _records(
    rows: Iterable[tuple[int, object]], unit: str, file: Traversable
) -> Iterator[tuple[str, object, object]]:
    """FLORES+'s layout: each row holds an `id` and a `text`, in any order."""
    for number, row in rows:
        if not isinstance(row, dict) or not row.keys() >= {"id", "text"}:
            raise InputError(
                f'{file}: {unit} {number:,} must be like {{"id": 1, "text": "..."}}; if the file '
                "holds every language, give its path in place of the folder's."
            )
        yield f"{unit} {number:,}", row["id"], row["text"]
