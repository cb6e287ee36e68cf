"""Cutting a text: to a number of tokens, or into blocks."""
