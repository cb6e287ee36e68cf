"""Where the morphemes of the training text's words meet."""

from isotok.train.morphemes.morphology import Morphology

__all__ = ["Morphology"]
