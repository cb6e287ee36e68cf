"""Comparing isotok with the libraries whose ids it promises."""

from isotok.verify.comparison import Check, Comparison, Mismatch
from isotok.verify.counterparts import auto_tokenizer, its_reference, other_loading

__all__ = ["Check", "Comparison", "Mismatch", "auto_tokenizer", "its_reference", "other_loading"]
