"""What tokenizers' normalisers do to each character."""

from itertools import pairwise
from typing import Any

from tokenizers import normalizers

from isotok.unicode.charset import CharSet

from .sweep import ALL, in_context, set_of, without

HANGUL_SYLLABLES = "".join(map(chr, range(0xAC00, 0xD7A4)))
FIRST_MARK, LAST_MARK = "\u0334", "\u0345"
# A starter that no normaliser changes, adds or composes with.
SEPARATOR = "\u2603"
BLOCK = 4096


def changes(normalizer: Any, chars: str = ALL, before: str = "", after: str = "") -> dict[str, str]:
    """The result for each character that does not come back as it went in."""
    found: dict[str, str] = {}
    chars = without(chars, SEPARATOR)
    for start in range(0, len(chars), BLOCK):
        block = chars[start : start + BLOCK]
        text = in_context(block, before, after + SEPARATOR)
        if (result := normalizer.normalize_str(text)) != text:
            results = zip(block, result.split(SEPARATOR)[:-1], strict=True)
            found |= {char: new for char, new in results if new != before + char + after}
    if normalizer.normalize_str(text := before + SEPARATOR + after) != text:
        raise RuntimeError("the reference now changes the probe's separator; choose another")
    return found


def mappings() -> dict[str, Any]:
    chars = without(ALL, HANGUL_SYLLABLES)
    canonical = changes(normalizers.NFD(), chars)
    compatibility = changes(normalizers.NFKD(), chars)
    return {
        "lowercase": changes(normalizers.Lowercase()),
        "canonical": canonical,
        "compatibility": {c: new for c, new in compatibility.items() if new != canonical.get(c)},
        "combining": _combining(without(chars, "".join(canonical))),
        "compositions": _compositions(canonical),
    }


def _combining(chars: str) -> list[str]:
    """The non-starters, grouped by class in rising order. A starter blocks all reordering."""
    nfd = normalizers.NFD()
    marks = nfd.normalize_str("".join(changes(nfd, chars, LAST_MARK, FIRST_MARK)))
    groups = [marks[0]]
    for earlier, later in pairwise(marks):
        if nfd.normalize_str(later + earlier) != later + earlier:
            groups.append("")
        groups[-1] += later
    return groups


def _compositions(canonical: dict[str, str]) -> dict[str, str]:
    nfc = normalizers.NFC().normalize_str
    return {nfc(full[:-1]) + full[-1]: c for c, full in canonical.items() if nfc(full) == c}


def sets(canonical: dict[str, str]) -> dict[str, CharSet]:
    cleaned = changes(_bert("clean_text"))
    nmt = changes(normalizers.Nmt())
    # No decomposable character is left by the time that BERT drops accents.
    undecomposed = without(ALL, HANGUL_SYLLABLES + "".join(canonical))
    return {
        "bert_removed": _turned_into("", cleaned),
        "bert_space": _turned_into(" ", cleaned | {" ": " "}),
        "bert_chinese": set_of(changes(_bert("handle_chinese_chars"))),
        "bert_nonspacing": _turned_into("", changes(_bert("strip_accents"), undecomposed)),
        "combining_mark": _turned_into("", changes(normalizers.StripAccents())),
        "nmt_removed": _turned_into("", nmt),
        "nmt_space": _turned_into(" ", nmt),
    }


def _bert(only: str) -> Any:
    options = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
    return normalizers.BertNormalizer(**{option: option == only for option in options})


def _turned_into(result: str, changed: dict[str, str]) -> CharSet:
    return set_of(char for char, new in changed.items() if new == result)
