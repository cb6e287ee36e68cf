"""What the tags that people give to languages mean: `hi`, `hin_Deva`, `zho-TW`, `Hindi`."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import orjson
from babel import Locale
from babel.core import get_global

from isotok.errors import InputError

_ENGLISH = Locale("en")
# Words that stand beside the language in a heading or a file name, as in `sentence_hin_Deva`.
_FILLERS = {"corpus", "data", "dev", "ref", "sentence", "src", "test", "text", "tgt", "train"}
_OWN_NAMES = {"bn": "Bengali", "hinglish": "Hinglish", "mey": "Hassaniyya"}
# These say what a column is for, as in `English (source)`.
_PURPOSES = {"source", "target", "original", "translation", "translated", "reference", "messages"}
_CODE_MIXED = {"mixed", "mix", "codemixed", "cm", "cs", "en", "eng", "english", "Latn", "roman"}
# Names in wide use that CLDR has neither in English nor as the language's own.
_OTHER_NAMES = {
    **{"Oriya": "or", "Farsi": "fa", "Mandarin": "zh", "Panjabi": "pa", "Sinhalese": "si"},
    **{"Myanmar": "my", "Cambodian": "km", "Kirghiz": "ky", "Uighur": "ug", "Pushto": "ps"},
    **{"Slovene": "sl", "Azeri": "az", "Meitei": "mni", "Chichewa": "ny", "Castilian": "es"},
    **{"Bahasa Indonesia": "id", "Bahasa Melayu": "ms", "简体中文": "zh", "繁體中文": "zh_Hant"},
    **{"हिंदी": "hi", "عربي": "ar", "ภาษาไทย": "th"},
}


class Language(NamedTuple):
    """`code` is the shortest code of the language; `qualifiers` tell its variants apart."""

    code: str
    name: str
    qualifiers: tuple[str, ...]


@cache
def _names() -> dict[str, str]:
    return {**_ENGLISH.languages, **_OWN_NAMES}


@cache
def _codes_by_name() -> dict[str, str]:
    # Written by tools/language_names.py.
    native = orjson.loads(Path(__file__).with_name("native_names.json").read_bytes())
    english = {name: code for code, name in [*_ENGLISH.languages.items(), *_OWN_NAMES.items()]}
    names = native | _OTHER_NAMES | english
    return {_folded("_".join(words(name))): code for name, code in names.items()}


def _folded(name: str) -> str:
    """`Español`, `ESPAÑOL` and `Espanol` are one name."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name.casefold()))


def _code(word: str) -> str:
    aliases = get_global("language_aliases")
    return _codes_by_name().get(_folded(word)) or str(aliases.get(word, word))


def _usual_qualifiers(code: str) -> list[str]:
    """The script and the region that a bare code implies."""
    return str(get_global("likely_subtags").get(code, "")).split("_")[1:]


def words(tag: str) -> list[str]:
    # Only ASCII is folded, so that no result depends on the host's Unicode version.
    folded = tag.encode(errors="replace").lower().decode()
    return re.findall(r"[^-_ \t\r\n\xa0()]+", folded)


def _cased(qualifier: str) -> str:
    if qualifier.isascii() and qualifier.title() in _ENGLISH.scripts:
        return qualifier.title()
    if qualifier.isascii() and qualifier.upper() in _ENGLISH.territories:
        return qualifier.upper()
    return qualifier


def tidy(tag: str) -> str:
    """`tag` with its usual case and no spaces: ` HIN_DEVA ` becomes `hin_Deva`."""
    parts = words(tag)
    separator = "-" if "-" in tag and "_" not in tag else "_"
    first = 1 if parts and parts[0] not in _FILLERS else 2
    return separator.join([*parts[:first], *map(_cased, parts[first:])])


def identify(tag: str) -> Language | None:
    """The language that `tag` names, if it names one."""
    spaced = re.sub(r"[\[\]/:]", " ", tag)
    parts = [part for part in words(spaced) if part not in _FILLERS and part not in _PURPOSES]
    if (code := _codes_by_name().get(_folded("_".join(parts)), "")) in _names():
        return Language(code, _names()[code], ())
    if not 0 < len(parts) <= 3 or (code := _code(parts[0])) not in _names():
        return None
    # The name may be given twice, as in `Hindi (हिन्दी)`.
    rest = [part for part in parts[1:] if _code(part) != code]
    # A sentence may start with a word that is also a code, such as "He" or "It".
    if not re.fullmatch(r"[a-z0-9]*", "".join(rest)):
        return None
    implied = _usual_qualifiers(code)[:1]
    return Language(code, _names()[code], tuple(q for q in map(_cased, rest) if q not in implied))


def is_code_mixed(tag: str) -> bool:
    """Whether English is expected in it, as in `hinglish`, `hi_mixed` and romanised Hindi."""
    language = identify(tag)
    parts = (language.code, *language.qualifiers) if language else words(tag)
    return "hinglish" in parts or not _CODE_MIXED.isdisjoint(parts[1:])


def display_names(tags: Iterable[str]) -> dict[str, str]:
    """An English name for each tag, or the tag where there is none. No two are the same."""
    names = {tag: _display_name(tag) for tag in tags}
    taken = list(names.values())
    return {
        tag: f"{name} ({tag})" if taken.count(name) > 1 else name for tag, name in names.items()
    }


def _display_name(tag: str) -> str:
    language = identify(tag)
    if language is None:
        return tag
    details = ", ".join(_ENGLISH.scripts.get(part, part) for part in language.qualifiers)
    return f"{language.name} ({details})" if details else language.name


def find(wanted: str, tags: Sequence[str], where: str) -> str | None:
    """The one of `tags` that `wanted` means: itself, or the plainest variant of its language."""
    for tag in tags:
        if words(tag) == words(wanted):
            return tag
    language = identify(wanted)
    if language is None:
        return None
    distances = {tag: d for tag in tags if (d := _distance(language, identify(tag))) is not None}
    nearest = [tag for tag, distance in distances.items() if distance == min(distances.values())]
    if len(nearest) > 1:
        raise InputError(
            f"{wanted} could be {' or '.join(nearest)} in {where}; name one of them "
            "with --langs or --baseline."
        )
    return nearest[0] if nearest else None


def _distance(wanted: Language, found: Language | None) -> int | None:
    """How far `found` is from `wanted`, or None if it cannot stand for it."""
    if found is None or found.code != wanted.code or {*wanted.qualifiers} - {*found.qualifiers}:
        return None
    extra = {*found.qualifiers} - {*wanted.qualifiers}
    if extra & {*_CODE_MIXED, *_ENGLISH.scripts}:
        return None
    # A remark, as in `Hindi (final)`, counts for more than any region.
    remarks = extra - {*_ENGLISH.territories}
    return 4 * len(remarks) + len(extra) + len(extra - {*_usual_qualifiers(wanted.code)})
