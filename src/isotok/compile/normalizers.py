"""Compiles normaliser steps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from isotok import _native, spec, unicode
from isotok.compile.pattern import nodes
from isotok.compile.pattern.splitter import matcher
from isotok.unicode.charset import (
    CODE_POINTS,
    CharSet,
    complement,
    from_text,
    intersection,
    ranges,
    union,
)

# In a replacement, the character that is replaced.
_SELF = CODE_POINTS
_SPACE = ord(" ")

# Numbered from 1 as in native/normalize/precompiled.hpp.
_GRAPHEME_CLASSES = (
    *("control", "extend", "linker", "plain_extend", "zwj", "spacing_mark", "prepend"),
    *("l", "v", "t", "lv", "lvt", "pictographic", "consonant"),
)


def normalizer(steps: Iterable[spec.NormalizerStep]) -> Callable[[str], str]:
    """A function that applies `steps` to a text."""
    return partial(_native.normalize, compile_normalizers(steps))


def compile_normalizers(steps: Iterable[spec.NormalizerStep]) -> list[_native.Normalizer]:
    return [compiled for step in steps for compiled in _compile(step)]


def _compile(step: spec.NormalizerStep) -> Iterator[_native.Normalizer]:
    match step:
        case spec.UnicodeForm(form):
            yield _unicode_form(form)
        case spec.CharFilter(name):
            yield _char_filter(name)
        case spec.BertNormalizer():
            yield from _bert(step)
        case spec.Replace(spec.Pattern(old, "literal"), new) if len(old) == len(new) == 1:
            yield _native.Substitute(ord(old), ord(new))
        case spec.Replace(pattern, content):
            yield _native.Replace(matcher(pattern), content)
        case spec.Prepend(text):
            yield _native.Prepend(text)
        case spec.Strip(left, right):
            spaces = nodes.Repeat(nodes.Chars(unicode.char_set("white_space")), 1, None)
            leading = [nodes.Concat((nodes.Edge(start=True), spaces))] * left
            trailing = [nodes.Concat((spaces, nodes.Edge(start=False)))] * right
            yield _native.Replace(matcher(nodes.Choice((*leading, *trailing))), "")
        case spec.Precompiled(charsmap):
            classes = unicode.grapheme_classes()
            numbered = _numbered([classes[name] for name in _GRAPHEME_CLASSES], first=1)
            yield _native.Precompiled(charsmap, numbered)
        case spec.SentencePieceNormalizer():
            yield _native.SentencePieceNormalizer(
                step.charsmap,
                step.protected,
                step.add_dummy_prefix,
                step.remove_extra_whitespaces,
                step.escape_whitespaces,
                step.whitespace_as_suffix,
            )
        case spec.Rewrite(mapping):
            yield _native.Rewrite(list(mapping), list(mapping.values()))


@cache
def _unicode_form(form: str) -> _native.Normalizer:
    return _native.UnicodeForm(
        unicode.combining_classes(),
        unicode.decompositions(compatibility="K" in form),
        unicode.compositions() if form.endswith("C") else {},
    )


@cache
def _char_filter(name: str) -> _native.Normalizer:
    if name == "Lowercase":
        return _char_map(
            ((point, point + 1), [*map(ord, lower)]) for point, lower in unicode.lowercase().items()
        )
    if name == "StripAccents":
        return _char_map([(unicode.char_set("combining_mark"), [])])
    if name == "Nmt":
        return _char_map(
            [(unicode.char_set("nmt_removed"), []), (unicode.char_set("nmt_space"), [_SPACE])]
        )
    if name == "LowercaseBase":
        tables = unicode.table("llama_cpp")
        bases = ((tuple(chars), [ord(base)]) for base, chars in tables["lowercase_bases"].items())
        return _char_map([(tuple(tables["removed"]), []), *bases])
    return _native.ByteLevelNormalizer()


def _bert(step: spec.BertNormalizer) -> Iterator[_native.Normalizer]:
    rules: list[tuple[CharSet, list[int]]] = []
    if step.clean_text:
        removed = unicode.char_set("bert_removed")
        unchanged = union(removed, from_text(" "))
        spaces = intersection(unicode.char_set("bert_space"), complement(unchanged))
        rules += (removed, []), (spaces, [_SPACE])
    if step.handle_chinese_chars:
        rules.append((unicode.char_set("bert_chinese"), [_SPACE, _SELF, _SPACE]))
    yield _char_map(rules)
    if step.lowercase if step.strip_accents is None else step.strip_accents:
        yield _unicode_form("NFD")
        yield _char_map([(unicode.char_set("bert_nonspacing"), [])])
    if step.lowercase:
        yield _char_filter("Lowercase")


def _char_map(rules: Iterable[tuple[CharSet, list[int]]]) -> _native.Normalizer:
    """Gives the characters of each set their replacement. The sets do not overlap."""
    listed = list(rules)
    return _native.CharMap(
        _numbered([chars for chars, _ in listed], first=0), [new for _, new in listed]
    )


def _numbered(sets: Sequence[CharSet], first: int) -> list[tuple[int, int, int]]:
    return sorted(
        (start, stop, number)
        for number, chars in enumerate(sets, first)
        for start, stop in ranges(chars)
    )
