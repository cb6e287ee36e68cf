"""The encodings that have a name."""

from isotok.compat.tiktoken.core import Encoding
from isotok.errors import InputError
from isotok.formats import read_encoding
from isotok.formats.ranks import known

# Those in use so far. Programs add their own, for `get_encoding` to find.
ENCODINGS: dict[str, Encoding] = {}


def get_encoding(encoding_name: str) -> Encoding:
    if not isinstance(encoding_name, str):
        raise InputError(f"an encoding's name must be a str, not {type(encoding_name).__name__}.")
    if encoding_name in ENCODINGS:
        return ENCODINGS[encoding_name]
    if encoding_name not in known.ENCODINGS:
        # Programs look for the first two words.
        raise InputError(
            f"Unknown encoding {encoding_name}; choose from {', '.join(list_encoding_names())}."
        )
    encoding = Encoding._published(encoding_name, read_encoding(encoding_name))
    # Of two threads that got here together, both go on with the same object.
    return ENCODINGS.setdefault(encoding_name, encoding)


def list_encoding_names() -> list[str]:
    return list(known.ENCODINGS)
