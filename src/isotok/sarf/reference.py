"""SARF's rewriting done by Python's `re`, to run around the library that runs the BPE."""

import re
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from operator import itemgetter

from isotok.sarf.steps import encoding
from isotok.spec import Spec

Change = Callable[[str], str]


def rewritings(spec: Spec, morphemes: Mapping[str, str]) -> tuple[Change, Change]:
    """What is done to a text before encoding, and after decoding."""
    forward = encoding(morphemes)
    backward = {spelling: text for text, spelling in forward.items()}
    rewrite = _substitution(forward)
    control = [t.content for t in spec.added_tokens if t.special and not t.normalized]
    divider = re.compile(f"({_longest_of(control)})")

    def around_control_tokens(text: str) -> str:
        parts = divider.split(text)
        parts[::2] = map(rewrite, parts[::2])
        return "".join(parts)

    return around_control_tokens, _substitution(backward)


def _substitution(mapping: Mapping[str, str]) -> Change:
    pattern = re.compile(_longest_of(mapping))
    return lambda text: pattern.sub(lambda match: mapping[match[0]], text)


def _longest_of(keys: Iterable[str]) -> str:
    """Grouped by first character, since `re` tries alternatives one by one."""
    # In reverse order a key comes before the keys that it begins with.
    groups = groupby(sorted(keys, reverse=True), itemgetter(0))
    rests = {first: "|".join(re.escape(key[1:]) for key in group) for first, group in groups}
    if not rests:
        return "(?!)"
    choices = "|".join(f"{re.escape(first)}(?:{rest})" for first, rest in rests.items())
    return f"(?=[{re.escape(''.join(rests))}])(?:{choices})"
