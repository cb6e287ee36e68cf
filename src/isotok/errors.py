"""Every error that isotok raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager

# Python may refuse to print a longer one.
LONGEST_NUMBER_BITS = 2048
_PATH_ADVICE = "Check the path and its permissions."


class IsotokError(Exception):
    """Base of all isotok errors. The message names the thing, the cause and the way out."""


class SourceError(IsotokError, OSError):
    """A file, folder or download cannot be found, read or written."""


class FormatError(IsotokError, ValueError):
    """A tokenizer file is damaged or contradicts itself."""


class UnsupportedError(IsotokError, ValueError):
    """A feature or conversion that isotok cannot do exactly, or a size past a stated limit."""


class InputError(IsotokError, ValueError):
    """A text, id, corpus or option that the caller gave is wrong."""


class InputTypeError(IsotokError, TypeError):
    """An argument has the wrong type."""


class MissingExtraError(IsotokError, ImportError):
    """An optional dependency is not installed."""


@contextmanager
def as_source_errors() -> Iterator[None]:
    """What the system refuses, such as a folder that may not be read, becomes a SourceError."""
    try:
        yield
    except IsotokError:
        raise
    except OSError as error:
        raise SourceError(f"{describe(error)} {_PATH_ADVICE}") from error


def unreadable(path: object, error: OSError) -> SourceError:
    return SourceError(f"Cannot read {path}: {error.strerror}. {_PATH_ADVICE}")


def unwritable(path: object, cause: str | None) -> SourceError:
    return SourceError(f"Cannot write {path}: {cause}; fix that, or write elsewhere.")


def describe(error: Exception) -> str:
    """The message; that of a system error without its number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


def brief(value: object) -> str:
    """A value from a file, short enough for a message."""
    if isinstance(value, dict | list) and len(value) > 4:
        return "a list" if isinstance(value, list) else "an object"
    if isinstance(value, int) and value.bit_length() > LONGEST_NUMBER_BITS:
        return "a number of over 600 digits"
    try:
        text = repr(value)
    except ValueError:  # It holds such a number.
        return f"a {type(value).__name__}"
    return text if len(text) <= 60 else text[:57] + "..."
