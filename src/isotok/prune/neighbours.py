"""The tokens that keep a split on course for a token which alone holds some character.

With "##bX" but no "##X", the word "cabX" is "ca" and "##bX". Without "ca" it would be "c" and
"##ab", and the X would be unknown. That can happen only because a token that stays has "ab" in it:
between two letters that no such token joins, every split has a cut. So each token that ends in "a"
stays, and the same is asked of its first letter. From one such cut on, the old split is whole, and
wins as it did. Unigram weighs what follows too, so there the same holds after the token.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise


def before(
    strays: Iterable[str], kept: Iterable[str], tokens: Collection[str], prefix: str = ""
) -> set[str]:
    """Those of `tokens` that must stay to lead up to `strays`. `prefix` shows a word's inside."""
    by_last: Mapping[str, list[str]] = defaultdict(list)
    for token in tokens:
        by_last[token[-1:]].append(token)

    def first_letters(some: Iterable[str]) -> set[str]:
        return {token.removeprefix(prefix)[:1] for token in some if token.startswith(prefix)}

    guarded, found, latest = first_letters(strays), set[str](), set(kept)
    joined, ends = set[tuple[str, str]](), set[str]()
    while guarded:
        joined.update(pair for token in latest for pair in pairwise(token))
        if not (more := {left for left, right in joined if right in guarded} - ends):
            break
        latest = {token for letter in more for token in by_last[letter]}
        ends, found = ends | more, found | latest
        # A letter that is unknown stands for itself.
        guarded |= more | first_letters(latest)
    return found


def around(strays: Collection[str], kept: Collection[str], tokens: Collection[str]) -> set[str]:
    """On both sides. What stays for one side joins further letters for the other."""

    def mirrored(some: Iterable[str]) -> list[str]:
        return [token[::-1] for token in some]

    staying = set(kept)
    while strays:
        after = mirrored(before(mirrored(strays), mirrored(staying), mirrored(tokens)))
        if staying >= (found := {*before(strays, staying, tokens), *after}):
            break
        staying |= found
    return staying
