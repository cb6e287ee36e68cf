"""For each class of transformers, a subclass whose backend is isotok's.

NllbTokenizer's has the order of methods: `_Lifecycle`, NllbTokenizer, `ShortWays`,
TokenizersBackend. So whatever a model's class does comes before the short ways, and ends in them.
"""

from copy import copy
from functools import cache
from typing import Any, ClassVar

from transformers import TokenizersBackend

from isotok.compat.tokenizers import Tokenizer as Backend
from isotok.compat.transformers.short_ways import ShortWays


class _Lifecycle:
    """Keeps a tokenizer on isotok's engine however it is made, copied or changed."""

    _stock_class: ClassVar[Any]

    def __init__(self, *inputs: Any, **options: Any) -> None:
        # A model's class builds its pipeline from tokenizers' parts, and may use it half built.
        vars(self).update(vars(moved(self._stock_class(*inputs, **options))))

    @classmethod
    def from_pretrained(cls, *inputs: Any, **options: Any) -> Any:
        # transformers reads a folder in another way if the class has no `__init__` of its own.
        tokenizer = moved(cls._stock_class.from_pretrained(*inputs, **options))
        tokenizer.__class__ = cls
        return tokenizer

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, _backend(value) if name == "_tokenizer" else value)

    def __reduce__(self) -> tuple[Any, ...]:
        # A class that was made here cannot be imported, but its stock class can.
        return _blank, (vars(type(self)).get("_stock_class", type(self)),), self.__getstate__()


def moved(tokenizer: Any) -> Any:
    """A copy of `tokenizer` on isotok's engine. No change to one of the two reaches the other."""
    twin = _blank(type(tokenizer))
    for name, value in vars(tokenizer).items():
        vars(twin)[name] = copy(value) if isinstance(value, dict | list | set | Backend) else value
    twin._tokenizer = _backend(twin._tokenizer)
    return twin


def _backend(backend: Any) -> Backend:
    return backend if isinstance(backend, Backend) else Backend.from_tokenizers(backend)


def _blank(stock_class: type) -> Any:
    return object.__new__(_subclass(stock_class))


@cache
def _subclass(stock_class: type) -> type:
    if issubclass(stock_class, _Lifecycle):
        return stock_class
    own = () if stock_class is TokenizersBackend else (stock_class,)
    # transformers saves the class's name, and the source of its module if that came from the hub.
    members = {"__module__": stock_class.__module__, "_stock_class": stock_class}
    return type(stock_class.__name__, (_Lifecycle, *own, ShortWays), members)
