"""Which new tokens are used alike, so that what one input row learns can teach the others.

" على" and " إلى" stand between much the same tokens, so the model should read them much alike.
A step reads few of the new tokens, and without this the rest would learn nothing from it.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from isotok.adapt.ngrams import Ids, Ngrams

# A token is known by how often each of this many frequent tokens stands before it, and after.
_DESCRIBED_BY = 1300
_NEAREST = 64
_ROWS_AT_ONCE = 1024


class Likeness(NamedTuple):
    """For each new token, those most like it, and their weights, which sum to 1 or are all 0."""

    nearest: Tensor
    weights: Tensor

    def shared(self, rows: Tensor) -> Tensor:
        """For each row, the weighted mean of those that are like it."""
        return torch.nn.functional.embedding_bag(
            self.nearest, rows, per_sample_weights=self.weights, mode="sum"
        )


def likeness(ngrams: Ngrams, new_ids: Tensor) -> Likeness:
    sides = [_beside(ngrams, new_ids.cpu().numpy(), distance) for distance in (-1, 1)]
    described = torch.cat(sides, 1)
    described = torch.nn.functional.normalize(described - described.mean(0), dim=1)
    found = []
    for start in range(0, len(described), _ROWS_AT_ONCE):
        cosines = described[start : start + _ROWS_AT_ONCE] @ described.T
        cosines.diagonal(start).zero_()
        found.append(cosines.clamp(min=0).topk(min(_NEAREST, len(described))))
    cosines, nearest = (torch.cat(parts).to(new_ids.device) for parts in zip(*found, strict=True))
    return Likeness(nearest, torch.nn.functional.normalize(cosines**2, p=1, dim=1))


def _beside(ngrams: Ngrams, new_ids: Ids, distance: int) -> Tensor:
    """The square roots of the shares, so that no single frequent token decides."""
    frequent = np.argsort(-ngrams.frequencies, kind="stable")[:_DESCRIBED_BY]
    columns, width = np.full(len(ngrams.frequencies), len(frequent)), len(frequent) + 1
    columns[frequent] = np.arange(len(frequent))
    is_new = np.isin(ngrams.ids, new_ids)
    cells = np.searchsorted(new_ids, ngrams.ids[is_new]) * width
    cells += columns[np.roll(ngrams.ids, distance)[is_new]]
    counts = np.bincount(cells, minlength=len(new_ids) * width).astype(np.float32)
    return torch.nn.functional.normalize(torch.from_numpy(counts).view(-1, width), p=1).sqrt()
