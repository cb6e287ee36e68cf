"""Making a SARF tokenizer: a map, and the rewritten text to train on."""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from isotok.arguments import strings
from isotok.compile.normalizers import normalizer
from isotok.errors import InputError
from isotok.sarf.steps import PRIVATE_USE, encoding
from isotok.spec import Rewrite


def make_map(morphemes: Iterable[str], *, avoid: Iterable[str] = ()) -> dict[str, str]:
    """Gives each morpheme a private-use character, in order from U+E000.

    The characters of the texts in `avoid`, such as special tokens, are left free.
    """
    given = morphemes.keys() if isinstance(morphemes, Mapping) else morphemes
    distinct = dict.fromkeys(strings("morphemes", given, "a list of strings"))
    taken = set("".join([*strings("avoid", avoid, "a list of strings"), *distinct]))
    free = [char for char in map(chr, chain(*PRIVATE_USE)) if char not in taken]
    if len(distinct) >= len(free):
        raise InputError(
            f"There are {len(distinct):,} morphemes, but Unicode has private-use characters for "
            f"only {len(free) - 1:,}; give fewer."
        )
    return dict(zip(distinct, free, strict=False))


def rewriter(morphemes: Mapping[str, str]) -> Callable[[str], str]:
    """A function that gives a text as the BPE of a SARF tokenizer with this map sees it."""
    return normalizer([Rewrite(encoding(morphemes))])
