"""Every tokenizer format, read into a `Spec` and written from one."""

from typing import TYPE_CHECKING

from isotok.formats.reading import read

__all__ = ["convert", "read", "save"]

if TYPE_CHECKING:
    from isotok.formats.writing import convert, save
else:

    def __getattr__(name: str) -> object:
        """Loading a tokenizer does not pay for importing the writers."""
        if name not in ("convert", "save"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from isotok.formats import writing

        return getattr(writing, name)
