"""What the same sentences cost, in tokens, in each language; see docs/cost.md."""

from isotok.cost.measuring import measure
from isotok.cost.output import write_report
from isotok.cost.report import Report, Row
from isotok.cost.rerun import differences, read_stored
from isotok.parallel.corpus import Corpus
from isotok.parallel.reading import read_corpus

__all__ = [
    "Corpus",
    "Report",
    "Row",
    "differences",
    "measure",
    "read_corpus",
    "read_stored",
    "write_report",
]
