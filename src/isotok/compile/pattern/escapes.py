"""Backslash escapes that stand for one character or for a set of them."""

from isotok.compile.pattern import named_sets
from isotok.compile.pattern.cursor import DIGITS, HEX_DIGITS, LETTERS, Cursor
from isotok.unicode.charset import CODE_POINTS, CharSet, complement

_CONTROLS = {
    "a": "\a",
    "b": "\b",
    "e": "\x1b",
    "f": "\f",
    "n": "\n",
    "r": "\r",
    "t": "\t",
    "v": "\v",
}
_SHORTHANDS = dict(zip("dswhDSWH", "dswh" * 2, strict=True))
_HEX_WIDTHS = {"x": 2, "u": 4, "U": 8}
_OCTAL_DIGITS = DIGITS[:8]
_REFUSED = {
    **dict.fromkeys("123456789k", "a back-reference"),
    "g": "a subexpression call",
    "G": "the anchor \\G",
    "K": "the match reset \\K",
    **dict.fromkeys("XyY", "a grapheme escape"),
}
# fancy-regex reads these letters as themselves inside brackets, and refuses all others.
_PLAIN_IN_BRACKETS = "ABGKNORkz"


def read_escape(cursor: Cursor, *, bracketed: bool, ignore_case: bool) -> str | CharSet:
    """Reads what follows a backslash."""
    start = cursor.at - 1
    char = cursor.take_char("escape", start)
    if char in _CONTROLS:
        return _CONTROLS[char]
    if char in _SHORTHANDS:
        chars = named_sets.shorthand(cursor.dialect, _SHORTHANDS[char], bracketed)
        return chars if char in "dswh" else complement(chars)
    if char in "pP" and (cursor.sees("{") or not cursor.oniguruma):
        return _property(cursor, char == "P", bracketed, ignore_case, start)
    if char in _REFUSED and not bracketed:
        raise cursor.unsupported(_REFUSED[char], start)
    if cursor.oniguruma:
        return _oniguruma_char(cursor, char, start)
    if char in _HEX_WIDTHS:
        return _number(cursor, None if cursor.take("{") else _HEX_WIDTHS[char], start)
    if char in LETTERS + DIGITS and not (bracketed and char in _PLAIN_IN_BRACKETS):
        raise cursor.unsupported("an unknown escape", start)
    return char


def _property(
    cursor: Cursor, negated: bool, bracketed: bool, ignore_case: bool, start: int
) -> CharSet:
    if cursor.take("{"):
        negated ^= bool(cursor.take("^"))
        name = cursor.take_until("}", "property", start)
    else:
        name = cursor.take_char("property", start)
    chars = named_sets.unicode_property(cursor.properties, name, bracketed)
    if chars is None:
        raise cursor.unsupported(f"the unknown property {name[:40]!r}", start)
    # Oniguruma folds only whole brackets; the regex crate folds each part before negating it.
    if ignore_case and not cursor.oniguruma:
        chars = named_sets.any_case(cursor.dialect, chars)
    return complement(chars) if negated else chars


def _oniguruma_char(cursor: Cursor, char: str, start: int) -> str:
    if char == "u" and cursor.done:
        raise cursor.unsupported("an escape without its digits", start)
    if char == "u":
        return _number(cursor, 4, start)
    if char in "xo" and cursor.take("{"):
        return _number(cursor, None, start, octal=char == "o")
    if char == "x" or char in _OCTAL_DIGITS:
        cursor.at = start
        return _encoded_char(cursor)
    if char in "cCM":
        raise cursor.unsupported("a control or meta escape", start)
    return char


def _number(cursor: Cursor, width: int | None, start: int, octal: bool = False) -> str:
    """The character whose number has `width` digits or, without one, ends at a brace."""
    digits = cursor.take_while(_OCTAL_DIGITS if octal else HEX_DIGITS, width or 8)
    if width is None and not (digits and cursor.take("}")):
        raise cursor.unsupported("braces that hold something other than one number", start)
    if width and len(digits) < width:
        raise cursor.malformed(f"an escape with fewer than {width} hex digits", start)
    code = int(digits, 8 if octal else 16)
    if code >= CODE_POINTS:
        raise cursor.unsupported("a code point past U+10FFFF", start)
    return chr(code)


def _encoded_char(cursor: Cursor) -> str:
    r"""Oniguruma's \xHH and octal escapes are bytes, and several may spell one character."""
    start = cursor.at
    encoded = bytearray()
    while len(encoded) < 4 and cursor.take("\\"):
        base, allowed, width = (16, HEX_DIGITS, 2) if cursor.take("x") else (8, _OCTAL_DIGITS, 3)
        digits = cursor.take_while(allowed, width)
        if not digits or int(digits, base) > 0xFF:
            break
        encoded.append(int(digits, base))
        try:
            return encoded.decode()
        except UnicodeDecodeError:
            continue
    raise cursor.unsupported("byte escapes that spell no UTF-8 character", start)
