"""Records and containers that cannot be changed, at little cost for half a million entries."""

from collections.abc import Iterator, Sequence
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, ClassVar, NoReturn, TypeVar, dataclass_transform, overload

V = TypeVar("V")
Pair = tuple[str, str]


class FrozenDict(dict[str, V]):
    """Still a dict, which the native compiler and JSON encoders read fastest."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("a Spec cannot be changed; make a new one with dataclasses.replace.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class Merges(Sequence[Pair]):
    """BPE's merges as pairs. They are kept as the parser made them: lists, or "left right"."""

    __slots__ = ("_listed",)

    def __init__(self, listed: list[Any]) -> None:
        """Takes the list over, since a copy would cost a twentieth of a load."""
        self._listed = listed

    def as_parsed(self) -> list[Any]:
        """For the compiler alone, which checks the entries and changes none."""
        return self._listed

    def __len__(self) -> int:
        return len(self._listed)

    def __iter__(self) -> Iterator[Pair]:
        parts = (merge.split(" ") if isinstance(merge, str) else merge for merge in self._listed)
        return ((left, right) for left, right in parts)

    @overload
    def __getitem__(self, index: int) -> Pair: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Pair]: ...
    def __getitem__(self, index: int | slice) -> Pair | Sequence[Pair]:
        if isinstance(index, slice):
            return Merges(self._listed[index])
        return next(iter(Merges([self._listed[index]])))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Merges):
            return NotImplemented
        return self._listed == other._listed or list(self) == list(other)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Record:
    """Each subclass is a frozen dataclass.

    They share their methods, since the decorator compiles six for each class: for a `Spec`'s
    classes, that takes longer than loading a tokenizer from the cache.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    _defaults: ClassVar[dict[str, Any]]
    # Of the fields without a default; MISSING for those that must be given.
    _factories: ClassVar[dict[str, Any]]
    _compared: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        own = fields(dataclass(cls, init=False, repr=False, eq=False))
        cls._defaults = {each.name: each.default for each in own}
        cls._factories = {
            each.name: each.default_factory for each in own if each.default is MISSING
        }
        cls._compared = attrgetter("__class__", *(each.name for each in own if each.compare))

    def __init__(self, *values: Any, **named: Any) -> None:
        state = vars(self)
        state.update(self._defaults)
        given = dict(zip(state, values, strict=False), **named)
        state.update(given)
        if len(given) != len(values) + len(named) or len(state) != len(self._defaults):
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._defaults)}, each once.")
        for name, factory in self._factories.items():
            if name not in given:
                if factory is MISSING:
                    raise TypeError(f"{type(self).__name__} needs {name}.")
                state[name] = factory()
        self.__post_init__()

    def __post_init__(self) -> None:
        pass

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return bool(self._compared(self) == self._compared(other))

    def __hash__(self) -> int:
        return hash(self._compared(self))

    def __repr__(self) -> str:
        shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise FrozenInstanceError(f"cannot change {name}; make a copy with dataclasses.replace.")

    __delattr__ = __setattr__


class Frozen(Record):
    """Freezes the dicts and lists that it is given too."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, dict) and not isinstance(value, FrozenDict):
                object.__setattr__(self, name, FrozenDict(value))
            elif isinstance(value, list):
                object.__setattr__(self, name, tuple(value))
