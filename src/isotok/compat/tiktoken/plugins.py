"""The encodings that other packages add, each with a module in the namespace `tiktoken_ext`."""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Any

from isotok.errors import InputError
from isotok.formats.ranks import known


@cache
def plugin_constructors() -> dict[str, Callable[[], dict[str, Any]]]:
    try:
        folders = importlib.import_module("tiktoken_ext").__path__
    except ModuleNotFoundError:
        return {}
    found: dict[str, Callable[[], dict[str, Any]]] = {}
    for _, name, _ in pkgutil.iter_modules(folders, "tiktoken_ext."):
        if name == "tiktoken_ext.openai_public":
            continue
        added = getattr(importlib.import_module(name), "ENCODING_CONSTRUCTORS", None)
        if added is None:
            raise InputError(f"The plugin {name} has no ENCODING_CONSTRUCTORS; mend or remove it.")
        if taken := added.keys() & {*found, *known.ENCODINGS}:
            raise InputError(f"The plugin {name} defines {min(taken)} a second time; rename it.")
        found |= added
    return found
