"""Making a SARF tokenizer: a map, the rewritten text to train on, and the two joined."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from isotok.errors import InputError, InputTypeError
from isotok.formats import morpheme_steps
from isotok.normalizers import normalizer
from isotok.spec import Rewrite, Spec


def make_map(morphemes: Iterable[str], *, avoid: Iterable[str] = ()) -> dict[str, str]:
    """Gives each morpheme a private-use character, in order from U+E000.

    The characters of the texts in `avoid`, such as special tokens, are left free.
    """
    if isinstance(morphemes, str):
        raise InputTypeError("morphemes must be a list of strings, not one string.")
    distinct = dict.fromkeys(morphemes)
    taken = set("".join([*avoid, *distinct]))
    free = [char for char in map(chr, chain(*morpheme_steps.PRIVATE_USE)) if char not in taken]
    if len(distinct) >= len(free):
        raise InputError(
            f"There are {len(distinct):,} morphemes, but Unicode has private-use characters for "
            f"only {len(free) - 1:,}; give fewer."
        )
    return dict(zip(distinct, free, strict=False))


def rewriter(morphemes: Mapping[str, str]) -> Callable[[str], str]:
    """A function that gives a text as the BPE of a SARF tokenizer with this map sees it."""
    return normalizer([Rewrite(morpheme_steps.encoding(morphemes))])


def add_morphemes(spec: Spec, morphemes: Mapping[str, str]) -> Spec:
    """The SARF tokenizer made of a map and a tokenizer that was trained on rewritten text."""
    return morpheme_steps.with_morphemes(spec, morphemes)


def morpheme_map(spec: Spec) -> dict[str, str] | None:
    """The map of a SARF tokenizer; None for any other."""
    return morpheme_steps.morphemes_of(spec)
