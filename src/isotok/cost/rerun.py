"""Comparing a run with the one that an earlier `token_cost.json` stores."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from isotok.arguments import check_type, path_name
from isotok.corpus.tables import parse_json, read_text
from isotok.cost.report import FORMAT, FORMAT_VERSION, Report
from isotok.display import first_few
from isotok.errors import InputError, as_source_errors
from isotok.io.presence import exists

JSON_NAME = "token_cost.json"

# Each list that is compared, the fields that tell its entries apart, and those that are compared.
# When, where and with which packages a run was made is no part of its result.
_COMPARED = (
    ("corpora", ("name",), ("sha256", "baseline")),
    ("tokenizers", ("name",), ("revision", "sha256")),
    ("rows", ("tokenizer", "dataset", "lang"), None),
    ("totals", ("tokenizer", "dataset"), None),
)
_FIELDS_SHOWN = 3
_WAY_OUT = "move it away, or choose another folder with --out"

Stored = Mapping[str, Any]


@as_source_errors()
def read_stored(folder: str | os.PathLike[str]) -> Stored | None:
    """The `token_cost.json` in `folder`, or None where there is none."""
    path = Path(path_name("folder", folder), JSON_NAME)
    if not exists(path):
        return None
    try:
        stored = parse_json(read_text(path), path)
    except InputError as error:
        raise InputError(f"{path} is damaged, so it cannot be compared; {_WAY_OUT}.") from error
    if fault := _fault(stored):
        raise InputError(f"{path} {fault}; {_WAY_OUT}.")
    return dict(stored)


def _fault(stored: object) -> str | None:
    if not isinstance(stored, Mapping) or stored.get("format") != FORMAT:
        return "was not written by isotok cost"
    if (version := stored.get("format_version")) not in (1, FORMAT_VERSION):
        return f"has format version {version}, which needs a newer isotok"
    if not isinstance(stored.get("settings"), dict):
        return "is damaged in its settings"
    for part, keys, _ in _COMPARED:
        # A file may be from before there were totals.
        entries = stored.get(part, [] if part == "totals" else None)
        if not isinstance(entries, list) or not all(_has(entry, keys) for entry in entries):
            return f"is damaged in its {part}"
    return None


def _has(entry: object, keys: tuple[str, ...]) -> bool:
    return isinstance(entry, dict) and all(isinstance(entry.get(key), str) for key in keys)


def counted_in_nfc(stored: Stored) -> bool:
    # Version 1 knew no other method.
    return bool(stored["settings"].get("nfc", True))


def differences(stored: Stored, report: Report) -> list[str]:
    """A line for each corpus, tokenizer and row in which `report` differs from `stored`."""
    check_type("report", report, Report, "what measure returns")
    if fault := _fault(stored):
        raise InputError(f"stored {fault}; pass what read_stored gives for a report's folder.")
    current = report.to_dict()
    lines = [
        line
        for part, keys, fields in _COMPARED
        for line in _compare(stored.get(part, []), current[part], keys, fields)
    ]
    if lines and counted_in_nfc(stored) != report.settings.nfc:
        change = "as given -> NFC; --no-nfc" if report.settings.nfc else "NFC -> as given; --nfc"
        lines.insert(0, f"text counted: {change} repeats the earlier method")
    return lines


def _compare(
    old: list[Stored], new: list[Stored], keys: tuple[str, ...], fields: tuple[str, ...] | None
) -> Iterator[str]:
    before = {tuple(entry[key] for key in keys): entry for entry in old}
    after = {tuple(entry[key] for key in keys): entry for entry in new}
    for key in before | after:
        name = ", ".join(key)
        if key not in before or key not in after:
            yield f"{name}: {'added' if key in after else 'removed'}"
            continue
        changes = [
            f"{field} {_brief(before[key].get(field))} -> {_brief(after[key].get(field))}"
            # A field that was added since is no difference.
            for field in fields or before[key]
            # The tokenizer's own line reports a new version once, not once for every row.
            if field != "tokenizer_version" and before[key].get(field) != after[key].get(field)
        ]
        if changes:
            yield f"{name}: {first_few(changes, _FIELDS_SHOWN)}"


def _brief(value: object) -> str:
    text = "none" if value is None else str(value)
    return text if len(text) <= 20 else f"{text[:12]}..."
