"""An endless text in which no word comes twice."""

import numpy as np

DOCUMENTS = 250
WORDS = 250
LENGTHS = np.resize(np.arange(7, 24), WORDS)
STEM = 7
# Shares no factor with 26, so multiplying by it permutes the 26**7 stems.
SCRAMBLE = 1_234_567_891


def megabyte(index: int) -> list[str]:
    """Megabyte number `index`, as documents of about 4,000 characters."""
    count = DOCUMENTS * WORDS
    serial = np.arange(index * count, (index + 1) * count, dtype=np.int64)
    stems = serial * SCRAMBLE % 26**STEM
    letters = np.random.default_rng(index).integers(0, 26, (count, 24), dtype=np.uint8)
    for place in range(STEM):
        letters[:, place] = stems // 26**place % 26
    letters += ord("a")
    lengths = np.tile(LENGTHS, DOCUMENTS)
    letters[np.arange(count), lengths] = ord(" ")
    kept = letters[np.arange(24) <= lengths[:, None]]
    return [row.tobytes().decode() for row in kept.reshape(DOCUMENTS, -1)]
