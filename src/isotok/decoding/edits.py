"""Decoder steps that change each token on its own, as plain functions."""

import re
from collections.abc import Callable
from typing import NamedTuple

from isotok import spec
from isotok.arguments import has_surrogate

Change = Callable[[str], str]
LocalStep = spec.Replace | spec.Rewrite | spec.Metaspace | spec.StripDecoder | spec.WordPieceDecoder

# What `cleanup` means to tokenizers, applied in this order.
CLEANUP = (
    *((f" {sign}", sign) for sign in ".?!,"),
    (" ' ", "'"),
    (" n't", "n't"),
    (" 'm", "'m"),
    (" do not", " don't"),
    *((f" {clitic}", clitic) for clitic in ("'s", "'ve", "'re")),
)
_UNCLEAN = re.compile("|".join(re.escape(old) for old, _ in CLEANUP))
# Bytes that are not UTF-8 travel through `decode_bytes` as lone surrogates.
RAW_BYTE = re.compile(r"[\udc80-\udcff]")
_TEXT_RUN = re.compile(r"[^\udc80-\udcff]+")


class Recipe(NamedTuple):
    """A change that the native table can make by itself: a space first, then the replacements."""

    replacements: tuple[tuple[str, str], ...] = ()
    adds_space: bool = False
    # A token that has this loses it, and gets no space.
    continuing_prefix: str | None = None


class Edit(NamedTuple):
    """What a step does to the first token, and to each later one; that also as a recipe."""

    first: Change
    later: Change
    recipe: Recipe | None = None


SPACED = Edit(str, " ".__add__, Recipe(adds_space=True))


def edit(step: LocalStep) -> Edit:
    change: Change
    recipe = None
    match step:
        case spec.WordPieceDecoder():
            return _word_piece(step)
        case spec.Metaspace(replacement=metaspace, prepend_scheme=scheme):
            change = replace(metaspace, " ")
            first = change if scheme == "never" else replace(metaspace, "")
            return Edit(first, change, Recipe(((metaspace, " "),)))
        case spec.StripDecoder():
            change = _strip(step)
        case spec.Replace(spec.Pattern(old, "literal"), new) if old:
            change, recipe = replace(old, new), Recipe(((old, new),))
        case _:
            change = _native(step)
    return Edit(change, change, recipe)


def cleanup(token: str) -> str:
    if _UNCLEAN.search(token):
        for old, new in CLEANUP:
            token = token.replace(old, new)
    return token


def replace(old: str, new: str) -> Change:
    return lambda token: token.replace(old, new)


def _native(step: spec.Replace | spec.Rewrite) -> Change:
    from isotok.compile.normalizers import normalizer

    apply = normalizer([step])

    def change(token: str) -> str:
        if has_surrogate(token):
            return _TEXT_RUN.sub(lambda run: apply(run[0]), token)
        return apply(token)

    return change


def _strip(step: spec.StripDecoder) -> Change:
    content, start, stop = step.content, step.start, step.stop

    if (start, stop) == (1, 0):
        return lambda token: token.removeprefix(content)

    def change(token: str) -> str:
        token = token[:start].lstrip(content) + token[start:]
        return token[:-stop] + token[-stop:].rstrip(content) if stop else token

    return change


def _word_piece(step: spec.WordPieceDecoder) -> Edit:
    prefix = step.prefix

    def attach(token: str) -> str:
        return token[len(prefix) :] if token.startswith(prefix) else " " + token

    if step.cleanup:
        return Edit(cleanup, lambda token: cleanup(attach(token)), Recipe(CLEANUP, True, prefix))
    return Edit(str, attach, Recipe((), True, prefix))
