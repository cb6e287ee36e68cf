"""Where the probed tables differ from this Python's `unicodedata`."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from isotok.unicode.charset import ranges

from .normalizers import HANGUL_SYLLABLES
from .regexes import DIALECTS
from .sweep import ALL, without

EXAMPLES = 6


def report(tables: dict[str, Any]) -> Iterator[str]:
    yield f"Differences from unicodedata {unicodedata.unidata_version}:"
    by_category = defaultdict(list)
    for char in ALL:
        by_category[unicodedata.category(char)].append(char)
    unassigned = set(by_category["Cn"])
    for name, differing in (*_set_differences(tables, by_category), *_map_differences(tables)):
        known = sorted(differing - unassigned)
        examples = " ".join(f"U+{ord(char):04X}" for char in known[:EXAMPLES])
        newer = len(differing) - len(known)
        yield f"{name:18}{newer:6} unassigned in Python,{len(known):6} other  {examples}".rstrip()


def _chars(flips: list[int]) -> set[str]:
    return {chr(code) for span in ranges(tuple(flips)) for code in range(*span)}


def _set_differences(
    tables: dict[str, Any], by_category: dict[str, list[str]]
) -> Iterator[tuple[str, set[str]]]:
    def python(*prefixes: str) -> set[str]:
        return {
            c for name, chars in by_category.items() if name.startswith(prefixes) for c in chars
        }

    categories = tables["regex_categories"]
    for dialect in DIALECTS:
        for major in "LMNPSZ":
            probed = categories["sets"][categories[dialect][major.lower()]]
            yield f"{dialect} \\p{{{major}}}", _chars(probed) ^ python(major)
    for name, expected in {
        "white_space": set(filter(str.isspace, ALL)),
        "numeric": python("N"),
        "bert_punctuation": python("P"),
        "bert_removed": python("Cc", "Cf", "Co"),
        "bert_nonspacing": python("Mn"),
        "combining_mark": python("M"),
    }.items():
        yield name, _chars(tables["steps"][name]) ^ expected


def _map_differences(tables: dict[str, Any]) -> Iterator[tuple[str, set[str]]]:
    chars = without(ALL, HANGUL_SYLLABLES)
    lowercase, canonical = tables["lowercase"], tables["canonical"]
    yield "lowercase", {char for char in chars if lowercase.get(char, char) != char.lower()}
    decomposable = {*filter(unicodedata.decomposition, chars), *canonical, *tables["compatibility"]}
    normalize = unicodedata.normalize
    full = canonical | tables["compatibility"]
    yield "NFD", {c for c in decomposable if canonical.get(c, c) != normalize("NFD", c)}
    yield "NFKD", {c for c in decomposable if full.get(c, c) != normalize("NFKD", c)}
    composites = {c for c in decomposable if normalize("NFC", c) == c != normalize("NFD", c)}
    yield "compositions", composites ^ set(tables["compositions"].values())
    marks = set(filter(unicodedata.combining, chars)) - canonical.keys()
    yield "non-starters", marks ^ set("".join(tables["combining"]))
