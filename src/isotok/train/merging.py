"""BPE training: the loop that adds merges to a model, empty or not.

In "low" x 5 and "lot" x 2 the commonest pair is l + o, 7 times. It becomes the token "lo", which
leaves lo + w (5) and lo + t (2), so "low" is next. The native `Merger` keeps these counts.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok import _native
from isotok.io.progress import Progress
from isotok.spec import AddedToken, Bpe, ByteLevel, Spec
from isotok.spec.byte_alphabet import BYTE_TOKENS, spell
from isotok.tokenizer import Tokenizer
from isotok.train.pieces import BYTES, Pieces

# Gives a piece as the model will see it, and the byte offsets where its later morphemes start.
Divider = Callable[[str], tuple[str, Sequence[int]]]

# A run of one character would otherwise double itself into tokens of any length.
_LONGEST_TOKEN = 128
_REPORT_EVERY = 256


class Worth(NamedTuple):
    """What a merge gains at one place: in a morpheme, between whole ones, or across a boundary."""

    inside: int = 1
    joining: int = 1
    crossing: int = 1


@dataclass
class Vocabulary:
    """A model that grows. Tokens are in its own spelling, and `tokens` has None for unused ids."""

    base: Bpe
    byte_level: bool
    # No new token may spell one of these, and none of them is merged.
    added: Collection[AddedToken] = ()

    def __post_init__(self) -> None:
        self.ids = dict(self.base.vocab)
        self.merges = list(self.base.merges or ())
        last = max([*self.ids.values(), *(token.id for token in self.added)])
        self.tokens: list[str | None] = [None] * (last + 1)
        for token, token_id in self.ids.items():
            self.tokens[token_id] = token

    def add(self, token: str) -> None:
        self.ids[token] = len(self.tokens)
        self.tokens.append(token)

    def add_merge(self, left: str, right: str) -> None:
        self.merges.append((left, right))
        self.add(left + right)

    def has_token_for(self, text: str) -> bool:
        return (spell(text.encode()) if self.byte_level else text) in self.ids

    def model(self) -> Bpe:
        return replace(self.base, vocab=dict(self.ids), merges=list(self.merges))


class Indexer:
    """Encodes counted pieces with a vocabulary as it stands, for new merges to go on from there."""

    def __init__(
        self, vocabulary: Vocabulary, worth: Worth, divider: Divider | None = None
    ) -> None:
        control = tuple(token for token in vocabulary.added if token.special)
        steps = (ByteLevel(),) if vocabulary.byte_level else ()
        self._encoder = Tokenizer(Spec(vocabulary.model(), control, pre_tokenizers=steps))
        self._lengths = np.array([len(token or "") for token in vocabulary.tokens])
        self._worth, self._divider = worth, divider
        self._ids_are_bytes = vocabulary.base is BYTES and not vocabulary.merges

    def __call__(self, counted: Pieces, floor: int = 0) -> _native.Merger:
        """`floor` is a guess at what the last merge will be worth. It changes only the speed."""
        merger = _native.Merger(len(self._lengths), *self._worth)
        for pieces in counted.slices():
            opens = np.zeros(0, np.bool_)
            if self._divider:
                divided = list(map(self._divider, pieces.strings()))
                ids, starts = self._encode([text for text, _ in divided])
                opens = self._opens(ids, divided)
            elif self._ids_are_bytes:
                ids, starts = pieces.text.astype(np.uint32), pieces.starts
            else:
                ids, starts = self._encode(pieces.strings())
            merger.add(ids, starts, pieces.counts, opens)
        merger.index(floor)
        return merger

    def _encode(self, texts: list[str]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        batch = self._encoder.encode_batch(texts, threads=1)
        return batch.ids, batch.starts

    def _opens(
        self, ids: NDArray[np.uint32], divided: Sequence[tuple[str, Sequence[int]]]
    ) -> NDArray[np.bool_]:
        offsets: list[int] = []
        size = 0
        for text, cuts in divided:
            offsets += [size + cut for cut in cuts]
            size += len(text.encode())
        is_cut = np.zeros(size, np.bool_)
        is_cut[offsets] = True
        lengths = self._lengths[ids]
        opens: NDArray[np.bool_] = is_cut[np.cumsum(lengths) - lengths]
        return opens


class Language(NamedTuple):
    """Text that proposes merges, and text whose tokens tell how much it needs one."""

    training: _native.Merger
    parallel: _native.Merger | None = None

    def cost(self) -> int:
        return self.parallel.tokens if self.parallel else 0


def learn_merges(
    vocabulary: Vocabulary,
    languages: Sequence[Language],
    size: int,
    allows: Callable[[str], object],
    stage: str,
    progress: Progress,
) -> None:
    """Grows `vocabulary` to `size` ids, or until no pair is left. The dearest language picks."""
    mergers = [merger for language in languages for merger in language if merger]
    added = {token.content for token in vocabulary.added}
    # The decoder reads a byte token as a byte only while it is a token by itself.
    frozen = {
        *added,
        vocabulary.base.unk_token,
        *(BYTE_TOKENS if vocabulary.base.byte_fallback else ()),
    }
    tokens, first, hungry = vocabulary.tokens, len(vocabulary.tokens), list(languages)
    while len(tokens) < size and hungry:
        language = max(hungry, key=Language.cost) if len(hungry) > 1 else hungry[0]
        if (pair := language.training.take_best()) is None:
            hungry.remove(language)
            continue
        left, right = tokens[pair[0]], tokens[pair[1]]
        if left is None or right is None or left in frozen or right in frozen:
            continue
        token = left + right
        is_new = token not in vocabulary.ids and token not in added
        if is_new and len(token) <= _LONGEST_TOKEN and allows(token):
            vocabulary.add_merge(left, right)
            for merger in mergers:
                merger.merge(*pair)
            if len(tokens) % _REPORT_EVERY == 0:
                progress(stage, len(tokens) - first, size - first)
    progress(stage, len(tokens) - first, len(tokens) - first)
