"""New tokens for a causal language model, and rows that it can use. See docs/adapt.md."""

from isotok.adapt.adapting import adapt
from isotok.adapt.result import Adaptation, Measures, Score

__all__ = ["Adaptation", "Measures", "Score", "adapt"]
