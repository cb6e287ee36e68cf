"""Dropping the tokens that a corpus does not need. See docs/prune.md."""

from isotok.prune.pruning import Pruning, prune

__all__ = ["Pruning", "prune"]
