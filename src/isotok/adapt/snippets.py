"""Short runs of the corpus's ids, for the model to read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isotok.adapt.ngrams import Ids
from isotok.tokenizer import Tokenizer

# Short snippets show more of the corpus. Some long ones keep the rows fit for a long context.
_LENGTHS = (64, 128, 256, 128)
_FROM_LINE_START = 0.15
# Of this many snippets, the one with the most new tokens is read.
_CANDIDATES = 2


class Snippets(NamedTuple):
    # One snippet a row.
    ids: Ids
    # Where each id is in the corpus. An opening stands in the place of the token before its text.
    places: Ids
    is_opening: NDArray[np.bool_]


def openings(tokenizer: Tokenizer, rows: int) -> list[int | None]:
    """The tokens that a text may come after, the usual one first. None stands for no token."""
    before, _ = tokenizer.spec.post_processor.around_text()
    if before:
        return [before[0]]
    named = (tokenizer.bos_token_id, tokenizer.eos_token_id, *tokenizer.encode("\n")[-1:])
    unknown = tokenizer.special_tokens.get(tokenizer.spec.config.named_tokens.get("unk_token", ""))
    return [*dict.fromkeys(n for n in (*named, unknown) if n is not None and n < rows), None]


class Sampler:
    def __init__(
        self, ids: Ids, tokenizer: Tokenizer, new_ids: Sequence[int], rows: int, longest: int
    ) -> None:
        self._ids, self._longest, self._openings = ids, longest, openings(tokenizer, rows)
        self._is_new = np.isin(ids, new_ids)
        texts = {n: tokenizer.token_bytes(n) for n in np.unique(ids).tolist()}
        line_ends = np.isin(ids, [n for n, text in texts.items() if text.endswith(b"\n")])
        spaces = np.isin(ids, [n for n, text in texts.items() if text.startswith(b" ")])
        self._lines = np.append(np.flatnonzero(line_ends) + 1, 0)
        # A script with few spaces may begin anywhere.
        self._words = np.flatnonzero(spaces) if spaces.mean() > 0.1 else np.arange(len(ids))

    def batch(self, step: int, tokens: int) -> Snippets:
        """It depends on nothing but `step`, so a run that resumes goes on as it would have."""
        random = np.random.default_rng(step)
        length = min(_LENGTHS[step % len(_LENGTHS)], self._longest)
        count = max(tokens // length, 1)
        starts = np.where(
            random.random((count, 1)) < _FROM_LINE_START,
            random.choice(self._lines, (count, _CANDIDATES)),
            random.choice(self._words, (count, _CANDIDATES)),
        )
        chosen = [self._openings[n] for n in random.integers(len(self._openings), size=count)]
        is_opened = np.array([opening is not None for opening in chosen])
        spans = ((starts - is_opened[:, None])[..., None] + np.arange(length)) % len(self._ids)
        places = spans[np.arange(count), self._is_new[spans].sum(2).argmax(1)]
        ids, is_opening = self._ids[places], np.zeros(places.shape, bool)
        ids[is_opened, 0] = [opening for opening in chosen if opening is not None]
        is_opening[:, 0] = is_opened
        return Snippets(ids, places, is_opening)
