"""A rendered text in which only the template's own characters are left."""

import numpy as np

from isotok.chat import provenance
from isotok.unicode.arrays import code_points

# The rest is neither the template's nor a speaker's: a number, a name, a variable.
GIVEN, SAID, REST = "\1", "\2", "\3"
_STAND_INS = np.array(
    [
        ord(GIVEN if byte & provenance.GIVEN else SAID if byte & provenance.SAID else REST)
        for byte in range(256)
    ],
    np.uint32,
)


def outline(text: str) -> str:
    """`text` with a stand-in for each character that is not the template's own."""
    origins = np.frombuffer(provenance.provenance_of(text), np.uint8)
    kept = np.where(origins == provenance.TRUSTED, code_points(text), _STAND_INS[origins])
    return kept.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
