"""Cutting a text to a number of tokens."""

from isotok.chunking.cutter import Cutter as Cutter
