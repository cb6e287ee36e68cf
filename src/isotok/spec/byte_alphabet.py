"""How vocabularies spell bytes: byte-level ones with a printable character for each."""

import codecs

_PRINTABLE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
_SHIFTED = {byte: 0x100 + n for n, byte in enumerate(sorted({*range(0x100)} - _PRINTABLE))}

ALPHABET = "".join(chr(_SHIFTED.get(byte, byte)) for byte in range(0x100))
_BYTES = codecs.charmap_build(ALPHABET)

BYTE_TOKENS = frozenset(f"<0x{byte:02X}>" for byte in range(0x100))
CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def byte_of(token: str) -> bytes:
    """What one of `BYTE_TOKENS` stands for."""
    return bytes.fromhex(token[3:5])


def spell(data: bytes) -> str:
    """The vocabulary's spelling of `data`."""
    return codecs.charmap_decode(data, "strict", ALPHABET)[0]


def unspell(token: str) -> bytes | None:
    """The bytes that `token` stands for, or None if it has a character outside the alphabet."""
    try:
        return codecs.charmap_encode(token, "strict", _BYTES)[0]
    except UnicodeEncodeError:
        return None


def level_bytes(token: str) -> bytes:
    """The bytes of a byte-level token. One with a character outside the alphabet is plain text."""
    data = unspell(token)
    return token.encode(errors="surrogateescape") if data is None else data


def reads_as_other_bytes(text: str) -> bool:
    """True for "é", which is also the spelling of the byte E9; false for "e" and for "क"."""
    return unspell(text) not in (None, text.encode())
