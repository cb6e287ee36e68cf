"""The one reader of corpora: files, folders, globs and Python iterables. See docs/corpora.md."""

from isotok.corpus.batches import BadRecord as BadRecord
from isotok.corpus.files import find as find
from isotok.corpus.records import read as read
from isotok.corpus.running_text import running_text as running_text
from isotok.corpus.sources import InputFormat as InputFormat
from isotok.corpus.sources import Inputs as Inputs
from isotok.corpus.sources import Source as Source
from isotok.corpus.sources import Texts

# The other names are for isotok's own tools.
__all__ = ["Texts"]
