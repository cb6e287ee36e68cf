"""Counting the pieces that a tokenizer's own steps cut a text into."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from isotok import _native
from isotok.compile.engine import compile_spec
from isotok.compile.pre_tokenizers import model_spells_bytes
from isotok.corpus.passes import Reading, TextFile, no_text
from isotok.spec import METASPACE, Bpe, ByteLevel, Spec
from isotok.spec.byte_alphabet import ALPHABET

BYTES = Bpe({char: byte for byte, char in enumerate(ALPHABET)}, merges=())

_MOST_THREADS = 256
_SLICE_PIECES = 1 << 14


@dataclass(frozen=True)
class Pieces:
    """Distinct pieces: piece `i` is `text[starts[i] : starts[i + 1]]`.

    Their order shows which thread met them, so no result may depend on it.
    """

    text: NDArray[np.uint8]
    starts: NDArray[np.int64]
    counts: NDArray[np.uint64]

    def slices(self) -> Iterator["Pieces"]:
        """A few pieces at a time, since their strings or ids take several times the room."""
        for first in range(0, len(self.counts), _SLICE_PIECES):
            starts = self.starts[first : first + _SLICE_PIECES + 1]
            counts = self.counts[first : first + _SLICE_PIECES]
            yield Pieces(self.text[starts[0] : starts[-1]], starts - starts[0], counts)

    def strings(self) -> list[str]:
        text = self.text.tobytes()
        return [text[start:end].decode() for start, end in pairwise(self.starts.tolist())]

    def count_at_rank(self, rank: int) -> int:
        """That of the piece which has `rank` pieces before it, the commonest first."""
        lower = len(self.counts) - 1 - rank
        return int(np.partition(self.counts, lower)[lower]) if lower >= 0 else 0

    def total(self) -> int:
        return int(self.counts.sum())

    def check_text(self, files: Sequence[TextFile]) -> None:
        if all(piece.replace(METASPACE, " ").isspace() for piece, _ in self.items()):
            raise no_text(files, "train on")

    def items(self) -> Iterator[tuple[str, int]]:
        for pieces in self.slices():
            yield from zip(pieces.strings(), pieces.counts.tolist(), strict=True)


class PieceCounter:
    """Counts with the added tokens, normalisers and pre-tokenizers of `spec`."""

    def __init__(self, spec: Spec, threads: int) -> None:
        added = (replace(token, id=n) for n, token in enumerate(spec.added_tokens, len(ALPHABET)))
        # With a last ByteLevel step the engine leaves the pieces as text.
        last = () if model_spells_bytes(spec) else (ByteLevel(),)
        steps = Spec(BYTES, tuple(added), spec.normalizers, (*spec.pre_tokenizers, *last))
        pipeline = compile_spec(steps)[1].pipeline()
        self._counter = _native.PieceCounter(pipeline, min(threads, _MOST_THREADS))

    def count_files(self, files: Sequence[TextFile], reading: Reading, every: int = 1) -> Pieces:
        """Counts each `every`-th block of each file."""
        blocks = chain.from_iterable(
            islice(reading.blocks(file, self._counter.next_cut), 0, None, every) for file in files
        )
        return Pieces(*self._counter.count(blocks))

    def count_sentences(self, sentences: Iterable[str]) -> Pieces:
        return Pieces(*self._counter.count((sentence, False) for sentence in sentences))
