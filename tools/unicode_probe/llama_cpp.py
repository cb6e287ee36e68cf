"""llama.cpp's classes and mappings, from the C++ functions that its library exports."""

import ctypes
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from isotok.unicode.charset import CODE_POINTS, CharSet, from_ranges, from_text, union
from isotok.verify.llama_cpp import find_library

# The bits of its unicode_cpt_flags.
_CATEGORIES = {"N": 0x2, "L": 0x4, "M": 0x10, "P": 0x20, "S": 0x40}
_CONTROL, _WHITE_SPACE = 0x80, 0x100
# No function tells these: the Chinese characters that its WordPiece takes one by one.
_CHINESE = (
    *((0x3400, 0x4DC0), (0x4E00, 0xA000), (0xF900, 0xFB00), (0x20000, 0x2A6E0)),
    *((0x2A700, 0x2B820), (0x2B920, 0x2CEB0), (0x2F800, 0x2FA20)),
)


class _Vector(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_void_p) for name in ("start", "end", "room_end"))


def table() -> dict[str, Any]:
    library = ctypes.CDLL(find_library())
    flags_of, lower = library._Z26unicode_cpt_flags_from_cptj, library._Z15unicode_tolowerj
    flags_of.restype = ctypes.c_uint16
    flags = list(map(flags_of, range(CODE_POINTS)))
    members = {
        name: [n for n, bits in enumerate(flags) if bits & bit] for name, bit in _CATEGORIES.items()
    }
    symbols = [n for n in members["S"] if n < 0x7F]
    # Its regexes have a list of their own for ASCII, which lacks this one.
    members["S"].remove(ord("~"))
    removed, bases = [], defaultdict(list)
    for point, base in enumerate(_decomposed(library)):
        if base == 0xFFFD or flags[base] & (_CONTROL | _WHITE_SPACE) == _CONTROL:
            removed.append(point)
        elif (lowered := lower(base)) != point:
            bases[chr(lowered)].append(point)
    return {
        "categories": {name: _set_of(points) for name, points in members.items()},
        "removed": _set_of(removed),
        "lowercase_bases": {base: _set_of(points) for base, points in bases.items()},
        "alone": union(from_ranges(_CHINESE), from_text("".join(map(chr, symbols)))),
    }


def _decomposed(library: ctypes.CDLL) -> list[int]:
    normalize = library._Z26unicode_cpts_normalize_nfdRKSt6vectorIjSaIjEE
    normalize.restype = _Vector
    points = (ctypes.c_uint32 * CODE_POINTS)(*range(CODE_POINTS))
    start = ctypes.addressof(points)
    end = start + ctypes.sizeof(points)
    return list(type(points).from_address(normalize(ctypes.byref(_Vector(start, end, end))).start))


def _set_of(points: Iterable[int]) -> CharSet:
    return from_ranges((point, point + 1) for point in points)
