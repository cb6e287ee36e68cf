"""A step for the output rows.

With the body frozen, they are a logistic regression on hidden states. A state that the body has
given once can be used again at a small part of its cost, and the curvature is known, so the step
needs no learning rate that would depend on the model.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from isotok.adapt.network import Network

# The most that one step moves a logit. Further off, the curvature is another.
_TRUSTED_CHANGE = 1.0


class Examples(NamedTuple):
    hidden: Tensor
    # The log of the sum of the old tokens' exponentiated logits, which no output row changes.
    old_mass: Tensor
    # The probability that each new token should get.
    targets: Tensor
    weights: Tensor

    def take(self, index: Tensor | slice) -> "Examples":
        return Examples(*(part[index] for part in self))

    def joined(self, other: "Examples") -> "Examples":
        return Examples(*map(torch.cat, zip(self, other, strict=True)))


def most_wrong(network: Network, rows: Tensor, examples: Examples, count: int) -> Examples:
    """Of examples where no new token is due, those that make one likeliest."""
    odds = network.logits(examples.hidden, rows).amax(1) - examples.old_mass
    return examples.take(odds.topk(min(count, len(odds))).indices)


def output_step(
    network: Network, rows: Tensor, examples: Examples, whitening: Tensor, share: float
) -> Tensor:
    """Each row goes down its whitened gradient, by a `share` of what Newton's method says."""
    hidden, old_mass, targets, weights = examples
    logits = network.logits(hidden, rows)
    shares = (logits - torch.logaddexp(logits.logsumexp(1), old_mass)[:, None]).exp()
    slopes = network.slopes(logits)
    errors = (shares - targets) * weights[:, None] * slopes
    directions = errors.T @ hidden @ whitening
    changes = hidden @ directions.T
    # Where a token is far too unlikely, the curvature is about to be that at its target.
    variances = torch.maximum(shares * (1 - shares), targets / 2) * slopes**2
    curvatures = weights @ (variances * changes**2)
    lengths = (errors * changes).sum(0) / (curvatures + 1e-20)
    longest = _TRUSTED_CHANGE / changes.abs().amax(0)
    return -torch.minimum(share * lengths, longest)[:, None] * directions
