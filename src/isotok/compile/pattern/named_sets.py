"""The character sets that a regex can name, and case folding, from the frozen tables."""

from bisect import bisect_left
from functools import cache, lru_cache

from isotok.compile.pattern.cursor import LETTERS
from isotok.unicode import table
from isotok.unicode.charset import CharSet, from_text, ranges, union

_CATEGORIES, _SCRIPTS = "regex_categories", "regex_scripts"
_TABLE_BY_KEY = {
    "gc": _CATEGORIES,
    "generalcategory": _CATEGORIES,
    "sc": _SCRIPTS,
    "script": _SCRIPTS,
}
_LOOSE = str.maketrans(LETTERS, LETTERS[:26] * 2, " _-")


def _look_up(table_name: str, dialect: str, name: str) -> CharSet | None:
    found = table(table_name)
    index = found[dialect].get(name)
    return None if index is None else tuple(found["sets"][index])


def shorthand(dialect: str, letter: str, bracketed: bool) -> CharSet:
    r"""\d, \s, \w or \h. Oniguruma's \w holds less inside brackets."""
    found = table("regex_escapes")
    return tuple(found["sets"][found[dialect][f"[\\{letter}]" if bracketed else f"\\{letter}"]])


def posix(dialect: str, name: str) -> CharSet | None:
    return _look_up("regex_posix", dialect, name)


def unicode_property(dialect: str, name: str, bracketed: bool) -> CharSet | None:
    if dialect == "llama.cpp":
        # It knows no script, but the patterns that `extend` widens name some.
        script = _look_up(_SCRIPTS, "oniguruma", name.translate(_LOOSE))
        return tuple(table("llama_cpp")["categories"].get(name, ())) or script
    name = name.translate(_LOOSE)
    table_names: tuple[str, ...] = (_CATEGORIES, _SCRIPTS, "regex_properties", "regex_blocks")
    if dialect == "tiktoken":
        key, equals, value = name.replace(":", "=").partition("=")
        if equals and key in _TABLE_BY_KEY:
            name, table_names = value, (_TABLE_BY_KEY[key],)
        name = name.removeprefix("is")
    elif name == "word":
        return shorthand(dialect, "w", bracketed)
    for table_name in table_names:
        if (found := _look_up(table_name, dialect, name)) is not None:
            return found
    return None


def with_property(*names: str) -> CharSet:
    """For callers that have no regex: the characters in any of these categories or scripts."""
    return union(*(unicode_property("oniguruma", name, bracketed=True) or () for name in names))


@cache
def _case_groups(dialect: str) -> dict[str, str]:
    return {char: group for group in table("regex_case")[dialect] for char in group}


@cache
def _cased(dialect: str) -> list[str]:
    return sorted(_case_groups(dialect))


def case_group(dialect: str, char: str) -> str:
    """The characters that equal `char` when case is ignored."""
    return _case_groups(dialect).get(char, char)


@lru_cache(maxsize=64)
def any_case(dialect: str, chars: CharSet) -> CharSet:
    groups, cased = _case_groups(dialect), _cased(dialect)
    touched = {
        groups[char]
        for start, stop in ranges(chars)
        for char in cased[bisect_left(cased, start, key=ord) : bisect_left(cased, stop, key=ord)]
    }
    return union(chars, from_text("".join(touched)))


def long_folds() -> dict[str, str]:
    """The characters that Oniguruma, ignoring case, takes as equal to several: ß to ss."""
    folds: dict[str, str] = table("regex_case")["long_folds"]
    return folds
