"""Training byte-level BPE tokenizers, and continuing the training of others."""

from isotok.train.extending import Extension, extend
from isotok.train.progress import Progress
from isotok.train.training import train

__all__ = ["Extension", "Progress", "extend", "train"]
