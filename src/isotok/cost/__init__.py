"""What the same sentences cost, in tokens, in each language."""

from isotok.cost.corpus import Corpus
from isotok.cost.reading import read_corpus

__all__ = ["Corpus", "read_corpus"]
