"""Tokens that hold part of a character."""

import numpy as np
from numpy.typing import NDArray

from isotok.spec import Bpe, NamedDecoder, Spec, Unigram
from isotok.tokenizer import Tokenizer

_UNSEEN, _WHOLE, _FRAGMENT = range(3)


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
        # Filled in as ids are met, since a small corpus uses few of them. Threads need no lock:
        # any two write the same value, and none uses this array as an index.
        self._kinds = np.zeros(tokenizer.vocab_size, dtype=np.uint8)

    def among(self, ids: NDArray[np.uint32]) -> int:
        """How many of `ids` are fragments."""
        if not self._may_exist:
            return 0
        kinds = self._kinds.take(ids)
        unseen = ids[kinds == _UNSEEN]
        new = np.unique(unseen)
        self._kinds[new] = [
            _WHOLE if data.decode(errors="ignore").encode() == data else _FRAGMENT
            for data in map(self._tokenizer.token_bytes, new.tolist())
        ]
        return sum(int(np.count_nonzero(k == _FRAGMENT)) for k in (kinds, self._kinds[unseen]))
