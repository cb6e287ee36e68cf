"""Tokens that hold part of a character."""

import numpy as np
from numpy.typing import NDArray

from isotok.spec import Bpe, NamedDecoder, Spec, Unigram
from isotok.tokenizer import Tokenizer

_UNSEEN, _WHOLE, _FRAGMENT = range(3)
# "surrogateescape" reads a stray byte as U+DCxx.
_ESCAPED_BYTES = 0xDC


def is_byte_level(spec: Spec) -> bool:
    return NamedDecoder("ByteLevel") in (spec.decoders or ())


class Fragments:
    def __init__(self, tokenizer: Tokenizer) -> None:
        skeleton = tokenizer._skeleton()
        model = skeleton.model
        self._tokenizer = tokenizer
        self._may_exist = is_byte_level(skeleton) or (
            isinstance(model, Bpe | Unigram) and model.byte_fallback
        )
        # A byte of zero, as byte-level and byte-fallback vocabularies spell it.
        spelled = map(tokenizer.token_to_id, ["Ā", "<0x00>"] if self._may_exist else [])
        self._nul = [n for n in spelled if n is not None and tokenizer.token_bytes(n) == b"\0"]
        # Filled in as ids are met, since a small corpus uses few of them. Threads need no lock:
        # any two write the same value, and none uses this array as an index.
        self._kinds = np.zeros(tokenizer.vocab_size, dtype=np.uint8)

    def among(self, ids: NDArray[np.uint32]) -> int:
        """How many of `ids` are fragments."""
        if not self._may_exist:
            return 0
        kinds = self._kinds.take(ids)
        unseen = ids[kinds == _UNSEEN]
        is_new = np.zeros(len(self._kinds), np.bool_)
        is_new[unseen] = True
        if len(new := np.flatnonzero(is_new)):
            self._kinds[new] = np.where(self._are_fragments(new), _FRAGMENT, _WHOLE)
        return sum(int(np.count_nonzero(k == _FRAGMENT)) for k in (kinds, self._kinds[unseen]))

    def _are_fragments(self, ids: NDArray[np.intp]) -> NDArray[np.bool_]:
        # No character spans a NUL, so with one after each token all are decoded in one call.
        if self._nul:
            ended = np.stack([ids, np.full_like(ids, self._nul[0])], axis=1).ravel()
            text = self._tokenizer.decode_bytes(ended).decode(errors="surrogateescape")
            points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
            if len(ends := np.flatnonzero(points == 0)) == len(ids):
                found = np.zeros(len(ids), np.bool_)
                found[ends.searchsorted(np.flatnonzero(points >> 8 == _ESCAPED_BYTES))] = True
                return found
        tokens = map(self._tokenizer.token_bytes, ids.tolist())
        return np.array([data.decode(errors="ignore").encode() != data for data in tokens])
