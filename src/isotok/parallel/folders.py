"""Corpora that are a folder with one file for each language."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from importlib.resources.abc import Traversable

from isotok.corpus.tables import json_lines, read_text
from isotok.display import printable
from isotok.errors import InputError
from isotok.parallel import languages
from isotok.parallel.corpus import WHITE_SPACE, Provenance, Shelf, missing_translation

_TEXT_SUFFIXES = {"txt", "text", "dev", "devtest", "test", "train", "jsonl"}
# Hidden files, editors' leftovers, the papers that come with a data set, and our own output.
_NOT_CORPUS = re.compile(
    r"[.~#]|.*(~|\.txt\.bak)$|(readme|licen[cs]e|copying|notice|citation|metadata|spot_check)"
    r"(\b|_)",
    re.IGNORECASE | re.ASCII,
)


def open_folder(name: str, entries: Iterable[Traversable], provenance: Provenance) -> Shelf:
    files: dict[str, Traversable] = {}
    unused = []
    # Shortest first, so that NTREX's `ref.spa` is Spanish and `ref-2.spa` its second version.
    for file in sorted(entries, key=lambda file: (len(file.name), file.name)):
        if file.is_dir() or _NOT_CORPUS.match(file.name):
            continue
        if tag := _language_of(file.name):
            files[_unique(tag, file, files)] = file
        elif not file.name.startswith(("token_cost.", "report.")):
            unused.append(printable(file.name))
    if len(files) < 2:
        raise InputError(
            f"{provenance.source} does not hold a file for each of two or more languages; "
            "name them like en.txt and hi.txt, or give the path of a table or of a subfolder."
        )
    if unused:
        note = f"Files not read as languages: {', '.join(sorted(unused))}."
        provenance = replace(provenance, notes=(*provenance.notes, note))
    return Shelf(name, provenance, sorted(files), partial(_read, files))


def _language_of(file_name: str) -> str | None:
    parts = file_name.split(".")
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


def _read(
    files: Mapping[str, Traversable], tags: Sequence[str], limit: int | None
) -> dict[str, list[str]]:
    picked = {tag: files[tag] for tag in tags}
    if any(file.name.lower().endswith(".jsonl") for file in picked.values()):
        return _read_by_id(picked, limit)
    lines = {tag: _lines(file) for tag, file in picked.items()}
    _check_lengths(picked, lines)
    kept = [row for row, cells in enumerate(zip(*lines.values(), strict=True)) if any(cells)]
    texts = {tag: [lines[tag][row] for row in kept[:limit]] for tag in tags}
    for tag, sentences in texts.items():
        if "" in sentences:
            raise missing_translation(picked[tag], f"line {kept[sentences.index('')] + 1:,}", tag)
    return texts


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


def _read_by_id(files: Mapping[str, Traversable], limit: int | None) -> dict[str, list[str]]:
    """FLORES+'s layout: each line holds an `id` and a `text`, in any order."""
    by_id = {tag: _texts_by_id(file) for tag, file in files.items()}
    # Ordering by length first puts numbers in order whether or not they are quoted.
    ids = sorted({key for texts in by_id.values() for key in texts}, key=lambda s: (len(s), s))
    for tag, texts in by_id.items():
        for key in ids[:limit]:
            if not texts.get(key):
                raise missing_translation(files[tag], f"id {key}", tag)
    return {tag: [texts[key] for key in ids[:limit]] for tag, texts in by_id.items()}


def _texts_by_id(file: Traversable) -> dict[str, str]:
    texts: dict[str, str] = {}
    for number, row in json_lines(file):
        has_fields = isinstance(row, dict) and row.keys() >= {"id", "text"}
        if not has_fields or not isinstance(row["text"], str | None):
            raise InputError(
                f'{file}: line {number:,} must be like {{"id": 1, "text": "..."}}; if the file '
                "holds every language, give its path in place of the folder's."
            )
        # Data frames write the id 1 as 1.0.
        key = str(row["id"]).removesuffix(".0") if isinstance(row["id"], float) else str(row["id"])
        if key in texts:
            raise InputError(f"{file}: line {number:,} repeats id {key}; ids must differ.")
        texts[key] = (row["text"] or "").strip(WHITE_SPACE)
    return texts
