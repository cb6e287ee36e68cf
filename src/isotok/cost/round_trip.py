"""What decoding shows of a language's ids: text that is lost, and tokens that split a character."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from isotok import _native
from isotok.compile.normalizers import compile_normalizers
from isotok.cost.sentences import Sentences
from isotok.encoding import Batch
from isotok.parallel.corpus import WHITE_SPACE
from isotok.spec import StripDecoder, UnicodeForm
from isotok.token_groups import is_fragment
from isotok.tokenizer import Tokenizer, core_of

_NFC = compile_normalizers([UnicodeForm("NFC")])
_NO_SPACES = dict.fromkeys(map(ord, WHITE_SPACE))


class Loss(NamedTuple):
    """What does not come back, spacing and Unicode composition aside."""

    sentences: int = 0
    chars: int = 0
    # The characters lost most often.
    examples: tuple[str, ...] = ()


class RoundTrip:
    """Special tokens are skipped, lest the letters of the unknown token pass for survivors."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        steps = core_of(tokenizer).skeleton.decoders or ()
        strips_text = any(isinstance(s, StripDecoder) and s.content.strip(" ") for s in steps)
        self._table = (
            None if strips_text else core_of(tokenizer).decoder.shortcut(True).stream_table
        )
        self._plain_openers: set[int] = set()

    def of(self, sentences: Sentences, batch: Batch) -> tuple[Loss, int]:
        """The loss, and the number of fragments."""
        return self._from_table(sentences, batch) or self._from_decoder(sentences, batch)

    def _from_table(self, sentences: Sentences, batch: Batch) -> tuple[Loss, int] | None:
        """A decoder that has this table joins its entries, and treats only a text's start apart.

        So the entries say what it would, if each opening token differs from its own by spaces only.
        """
        if (table := self._table) is None:
            return None
        found = _native.round_trip(
            table, sentences.utf8, batch.ids, batch.starts, WHITE_SPACE, _NFC
        )
        if found is None:
            return None
        changed, missing, fragments, openers = found
        for token_id in set(openers.tolist()) - self._plain_openers:
            alone = self._tokenizer.decode([token_id], skip_special_tokens=True)
            if alone.translate(_NO_SPACES) != table.text([token_id]).translate(_NO_SPACES):
                return None
            self._plain_openers.add(token_id)
        return _loss(changed, missing), fragments

    def _from_decoder(self, sentences: Sentences, batch: Batch) -> tuple[Loss, int]:
        decoded = self._tokenizer.decode_batch(batch, skip_special_tokens=True)
        found = _native.losses(sentences.utf8, tuple(map(str.encode, decoded)), WHITE_SPACE, _NFC)
        ids, counts = np.unique(batch.ids, return_counts=True)
        are_fragments = [is_fragment(self._tokenizer.token_bytes(n)) for n in ids.tolist()]
        return _loss(*found), int(counts[np.array(are_fragments, np.bool_)].sum())


def _loss(changed: int, missing: dict[int, int]) -> Loss:
    commonest = tuple(chr(point) for point, _ in Counter(missing).most_common(5))
    return Loss(changed, sum(missing.values()), commonest)
