"""How a tokenizer differs from another."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from isotok.tokenizer import Tokenizer


@dataclass
class Change:
    """One language's or file's lines, each encoded alone by both tokenizers."""

    name: str
    lines: int = 0
    changed_lines: int = 0
    tokens_before: int = 0
    tokens_after: int = 0

    def add(self, lines: Sequence[str], old: Tokenizer, new: Tokenizer) -> None:
        before, after = old.encode_batch(lines), new.encode_batch(lines)
        self.lines += len(lines)
        self.changed_lines += len(lines) - sum(map(np.array_equal, before, after))
        self.tokens_before += len(before.ids)
        self.tokens_after += len(after.ids)


@dataclass(frozen=True)
class Comparison:
    against: str
    kept: int
    # Each is an id and its text; `removed` has the other tokenizer's ids.
    added: dict[int, str]
    removed: dict[int, str]
    # The other tokenizer's id, and this one's.
    renumbered: dict[int, int]
    changes: list[Change]


def compare(
    name: str, old: Mapping[int, bytes], new: Mapping[int, bytes], changes: list[Change]
) -> Comparison:
    """Tokens are the same if their text is, so "Ġthe" is "▁the"."""
    kept = {n for n, text in new.items() if old.get(n) == text}
    # A text may have several ids, which are paired in order.
    unpaired = defaultdict(list)
    for n, text in reversed(list(old.items())):
        if n not in kept:
            unpaired[text].append(n)
    added, renumbered = {}, {}
    for n, text in new.items():
        if n in kept:
            continue
        if unpaired.get(text):
            renumbered[unpaired[text].pop()] = n
        else:
            added[n] = readable(text)
    removed = {n: readable(t) for n, t in old.items() if n not in kept and n not in renumbered}
    return Comparison(name, len(kept), added, removed, dict(sorted(renumbered.items())), changes)


def readable(text: bytes) -> str:
    return text.decode(errors="backslashreplace")
