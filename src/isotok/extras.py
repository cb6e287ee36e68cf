"""Imports of optional dependencies."""

import importlib
from types import ModuleType

from isotok.errors import MissingExtraError


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs the {module.partition('.')[0]} package; "
            f'run pip install ".[{extra}]" in a clone of isotok.'
        ) from error
