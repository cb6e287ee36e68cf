"""Text and sets of characters as NumPy arrays, to look up many characters at once."""

import numpy as np
from numpy.typing import NDArray

from isotok.unicode.charset import CODE_POINTS, CharSet, ranges


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(str.encode(text, "utf-32-le", "surrogatepass"), "<u4")


def mask(*sets: CharSet) -> NDArray[np.bool_]:
    """For each code point, whether any of the sets has it."""
    found = np.zeros(CODE_POINTS, np.bool_)
    for chars in sets:
        for start, stop in ranges(chars):
            found[start:stop] = True
    return found
