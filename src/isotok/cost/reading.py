"""Where `train` finds the reader of parallel corpora."""

from isotok.parallel.reading import CorpusSource, open_corpus

__all__ = ["CorpusSource", "open_corpus"]
