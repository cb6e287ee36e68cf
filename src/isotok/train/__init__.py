"""Training byte-level BPE tokenizers, and continuing the training of others."""

from isotok.io.progress import Progress
from isotok.train.extending import Extension, extend
from isotok.train.training import train

__all__ = ["Extension", "Progress", "extend", "train"]
