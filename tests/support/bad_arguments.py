"""Giving a public call what it does not expect."""

import os
import warnings
from contextlib import suppress

import numpy as np

import isotok
from isotok.errors import brief

_ODD = [None, True, -1, 10**30, 10**400, 1e308, float("nan"), np.int64(2), b"a", object(), [1]]
_ODD += [[[]], [None], {1: 2}, {"a": None}, {"a": [1]}]
# Python can neither take the truth of the first nor print the others.
_ODD += [np.ones(2), 10**5000, [10**5000]]


class BytesPath(os.PathLike):
    def __fspath__(self):
        return b"a.jsonl"


def leaks(call, good, name, odd=_ODD):
    """The errors, other than isotok's own, that odd values for one argument end in."""
    found = []
    for value in odd:
        try:
            with suppress(isotok.IsotokError), warnings.catch_warnings(action="ignore"):
                call(**good | {name: value})
        except Exception as error:
            found.append(f"{brief(value)}: {error!r}")
    return found
