"""A look inside a vocabulary, alone, on a corpus or against another; see docs/inspect.md."""

from isotok.inspect.inspection import Inspection, inspect
from isotok.inspect.page import write_inspection

__all__ = ["Inspection", "inspect", "write_inspection"]
