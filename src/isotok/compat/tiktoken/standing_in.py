"""This package under tiktoken's name, for libraries whose imports the user cannot change."""

import copyreg
import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from isotok.compat.tiktoken import core, load, model, openai_public, registry
from isotok.compat.tiktoken.core import Encoding, arguments_of


def stand_in() -> None:
    """From now on `tiktoken` is this package in this process, also where it is imported already."""
    package = sys.modules[__name__.rpartition(".")[0]]
    real = sys.modules.get("tiktoken")
    if real is package:
        return
    if real is not None:
        _take_over(real)
    modules = {
        "tiktoken": package,
        "tiktoken.core": core,
        "tiktoken.load": load,
        "tiktoken.model": model,
        "tiktoken.registry": registry,
        "tiktoken_ext.openai_public": openai_public,
    }
    for name, module in modules.items():
        if earlier := sys.modules.get(name):
            _redirect(earlier, module)
        sys.modules[name] = module
    if "tiktoken_ext" not in sys.modules and find_spec("tiktoken_ext") is None:
        namespace = ModuleSpec("tiktoken_ext", None, is_package=True)
        sys.modules["tiktoken_ext"] = module_from_spec(namespace)
    vars(importlib.import_module("tiktoken_ext"))["openai_public"] = openai_public


def _take_over(real: ModuleType) -> None:
    """Keeps what the program has told tiktoken, and the encodings that it has made with it."""
    published = sys.modules.get("tiktoken_ext.openai_public")
    constructors = getattr(published, "ENCODING_CONSTRUCTORS", {})
    for name, make in (constructors | (real.registry.ENCODING_CONSTRUCTORS or {})).items():
        if getattr(make, "__module__", None) != "tiktoken_ext.openai_public":
            registry.ENCODING_CONSTRUCTORS[name] = make
    for name, encoding in real.registry.ENCODINGS.items():
        registry.ENCODING_CONSTRUCTORS[name] = arguments_of(encoding).copy
    model.MODEL_TO_ENCODING.update(real.model.MODEL_TO_ENCODING)
    model.MODEL_PREFIX_TO_ENCODING.update(real.model.MODEL_PREFIX_TO_ENCODING)
    # Its objects live on, but their class is about to lose the name that programs and pickle use.
    Encoding.register(real.Encoding)
    copyreg.pickle(real.Encoding, lambda old: (object.__new__, (Encoding,), arguments_of(old)))


def _redirect(earlier: ModuleType, module: ModuleType) -> None:
    """Whoever holds one of tiktoken's modules, or a function of one, looks names up there."""
    for name, value in vars(module).items():
        is_ours = (getattr(value, "__module__", None) or "").startswith("isotok.")
        is_shared = name in vars(earlier) and not name.startswith("_")
        if is_shared and (is_ours or name.isupper() or name in getattr(module, "__all__", ())):
            setattr(earlier, name, value)
