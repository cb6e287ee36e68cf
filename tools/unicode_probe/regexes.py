"""What each regex dialect's classes hold, and which characters it takes as equal in case."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import tiktoken
from regex import _regex
from tokenizers import Regex, normalizers, pre_tokenizers

from isotok.unicode.charset import CharSet

from .splits import pieces
from .sweep import ALL, set_of, without

DIALECTS = ("oniguruma", "tiktoken")
BYTES = {bytes([byte]): byte for byte in range(256)}
POSIX = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit"
# Each starts a group of spellings of one property.
PROPERTIES = """
    any, assigned, ascii, alnum, blank, graph, print, word, xdigit, alphabetic alpha,
    uppercase upper, lowercase lower, whitespace space wspace, cased, caseignorable ci, dash,
    defaultignorablecodepoint di, diacritic dia, emoji, emojicomponent ecomp, emojimodifier emod,
    emojimodifierbase ebase, emojipresentation epres, extendedpictographic extpict, extender ext,
    graphemebase grbase, graphemeextend grext, hexdigit hex, asciihexdigit ahex, idstart ids,
    idcontinue idc, xidstart xids, xidcontinue xidc, ideographic ideo, unifiedideograph uideo,
    radical, joincontrol joinc, bidicontrol bidic, math, noncharactercodepoint nchar,
    patternsyntax patsyn, patternwhitespace patws, quotationmark qmark, regionalindicator ri,
    sentenceterminal sterm, terminalpunctuation term, variationselector vs
"""


def matched(dialect: str, pattern: str, text: str) -> str:
    """The characters of `text`, all distinct, that lie in a match of `pattern`."""
    if dialect == "oniguruma":
        return without(text, normalizers.Replace(Regex(pattern), "").normalize_str(text))
    encoding = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=BYTES, special_tokens={})
    return encoding.encode_to_numpy(text).astype(np.uint8).tobytes().decode()


def _accepts(dialect: str, pattern: str) -> bool:
    try:
        matched(dialect, pattern, "a")
    except Exception:  # tokenizers raises nothing narrower.
        return False
    return True


def _members(dialect: str, atom: str, text: str = ALL) -> str:
    # Bounded, since Oniguruma keeps a stack entry per repeat.
    return matched(dialect, atom + ("{1,1000}" if dialect == "oniguruma" else "+"), text)


def _spellings(property_name: str) -> list[list[str]]:
    """Names to try for each value of a property. The references decide which of them count."""
    groups = defaultdict(list)
    for name, value in _regex.get_properties()[property_name][1].items():
        if name[0].isalpha() and name.isalnum():
            groups[value].append(name.lower())
    return sorted(sorted(names, key=lambda name: (-len(name), name)) for names in groups.values())


class _Table:
    """Sets stored once each, and per dialect the index of the set that a name stands for."""

    def __init__(self) -> None:
        self.sets: dict[CharSet, int] = {}
        self.names: dict[str, dict[str, int]] = {dialect: {} for dialect in DIALECTS}

    def add(self, dialect: str, names: Iterable[str], members: str) -> None:
        index = self.sets.setdefault(set_of(members), len(self.sets))
        self.names[dialect] |= dict.fromkeys(names, index)

    def frozen(self) -> dict[str, Any]:
        return {**self.names, "sets": list(self.sets)}


def _property(name: str) -> str:
    return rf"\p{{{name}}}"


def _properties(groups: list[list[str]], wide: set[str]) -> _Table:
    """Probes `groups`. All but the `wide` ones are sought only inside their union, for speed."""
    table = _Table()
    for dialect in DIALECTS:
        known = [[name for name in group if _accepts(dialect, _property(name))] for group in groups]
        known = [group for group in known if group]
        narrow = [group[0] for group in known if wide.isdisjoint(group)]
        union = _members(dialect, f"[{''.join(map(_property, narrow))}]")
        for first, *aliases in known:
            members = _members(dialect, _property(first), union if first in narrow else ALL)
            table.add(dialect, [first, *_confirmed(dialect, aliases, members)], members)
    return table


def _confirmed(dialect: str, aliases: list[str], members: str) -> list[str]:
    """The `aliases` that agree with `members` on both sides of each of its edges."""
    near = {code for flip in set_of(members) for code in (flip - 1, flip)}
    edges = "".join(chr(c) for c in sorted(near) if 0 <= c < 0xD800 or 0xE000 <= c < 0x110000)
    inside = without(edges, without(edges, members))
    return [name for name in aliases if _members(dialect, _property(name), edges) == inside]


def _blocks() -> _Table:
    """Oniguruma's blocks. They are disjoint ranges, so one pass cuts the text into all of them."""
    table, dialect = _Table(), "oniguruma"
    groups = [[f"in{name}" for name in group] for group in _spellings("BLOCK")]
    names = [n for group in groups for n in group if _accepts(dialect, _property(n))]
    names = [name for name in names if name not in ("innoblock", "innb")]
    atoms = [_property(name) for name in names]
    step = pre_tokenizers.Split(Regex("|".join(f"{atom}+" for atom in atoms)), "isolated")
    by_start = {run[0]: run for run in pieces(step, _members(dialect, f"[{''.join(atoms)}]"))}
    for name, atom in zip(names, atoms, strict=True):
        starts = matched(dialect, atom, "".join(by_start))
        table.add(dialect, [name], "".join(by_start[start] for start in starts))
    return table


def _escapes() -> _Table:
    table = _Table()
    for dialect in DIALECTS:
        for letter in "dswh":
            for atom in (f"\\{letter}", f"[\\{letter}]"):
                table.add(dialect, [atom], _members(dialect, atom))
    return table


def _posix() -> _Table:
    table = _Table()
    for dialect in DIALECTS:
        for name in POSIX.split():
            table.add(dialect, [name], _members(dialect, f"[[:{name}:]]"))
    return table


def _case_groups(dialect: str) -> list[str]:
    """The groups of characters that match each other when case is ignored."""
    candidates = _members(dialect, r"\p{Changes_When_Casemapped}")
    if _members(dialect, f"(?i)[{candidates}]") != candidates:
        raise RuntimeError(f"{dialect} now folds characters that have no case mapping")
    groups: list[str] = []
    seen: set[str] = set()
    # Spaced, so that no character matches two others at once, as ß matches ss.
    text = " ".join(candidates)
    for char in candidates:
        if char not in seen:
            groups.append(matched(dialect, f"(?i){char}", text))
            seen.update(groups[-1])
    return [group for group in groups if len(group) > 1]


def _long_folds() -> dict[str, str]:
    """The characters that Oniguruma takes as equal to several."""
    folds = {char: fold for char in ALL if len(fold := char.casefold()) > 1}
    return {c: fold for c, fold in folds.items() if matched("oniguruma", f"(?i){c}", fold) == fold}


def tables() -> dict[str, Any]:
    categories = [group for group in _spellings("GC") if "assigned" not in group]
    binary = [group.split() for group in PROPERTIES.split(",")]
    wide = {"any", "assigned", "graph", "print", "c", "cn", "co", "unknown"}
    return {
        "regex_categories": _properties(categories, wide).frozen(),
        "regex_scripts": _properties(_spellings("SCRIPT"), wide).frozen(),
        "regex_properties": _properties(binary, wide).frozen(),
        "regex_blocks": _blocks().frozen(),
        "regex_escapes": _escapes().frozen(),
        "regex_posix": _posix().frozen(),
        "regex_case": {dialect: _case_groups(dialect) for dialect in DIALECTS}
        | {"long_folds": _long_folds()},
    }
