"""Unigram scores as tokenizers reads them from JSON.

Its parser rounds twice: the digits to a float, then that float over a power of ten. A quarter of
XLM-R's scores land one bit off, and that bit decides between paths that would otherwise tie.
"""

import math
from collections.abc import Iterable

_POWERS_OF_TEN = [float(f"1e{n}") for n in range(309)]


def as_read(score: float) -> float:
    """What tokenizers makes of `score` written in its shortest digits, as JSON writers do."""
    mantissa, _, exponent = repr(score).partition("e")
    whole, _, fraction = mantissa.partition(".")
    shift = len(fraction) - int(exponent) if exponent else len(fraction)
    if abs(shift) >= len(_POWERS_OF_TEN):
        return score
    digits = float(whole + fraction)
    return digits / _POWERS_OF_TEN[shift] if shift >= 0 else digits * _POWERS_OF_TEN[-shift]


def to_write(score: float) -> float | None:
    """A number that is read as exactly `score`, if there is one."""
    return next((number for number in _nearby(score) if as_read(number) == score), None)


def _nearby(score: float) -> Iterable[float]:
    yield score
    for steps in (1, 2):
        for direction in (math.inf, -math.inf):
            number = score
            for _ in range(steps):
                number = math.nextafter(number, direction)
            yield number
