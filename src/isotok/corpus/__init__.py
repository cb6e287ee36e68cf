"""The one reader of corpora: files, folders, globs and Python iterables. See docs/corpora.md."""

from isotok.corpus.chunks import BadRecord, Chunk
from isotok.corpus.files import find
from isotok.corpus.records import read
from isotok.corpus.running_text import running_text
from isotok.corpus.sources import InputFormat, Inputs, Source, Texts

__all__ = [
    "BadRecord",
    "Chunk",
    "InputFormat",
    "Inputs",
    "Source",
    "Texts",
    "find",
    "read",
    "running_text",
]
