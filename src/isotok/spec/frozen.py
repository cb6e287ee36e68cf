"""Containers that cannot be changed, at little cost for half a million entries."""

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn, TypeVar, overload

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
        """Takes the list over, since a copy would cost a twentieth of a load.

        Only the compiler reads it, which checks the entries and changes none.
        """
        self._listed = listed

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


class Frozen:
    """A base of frozen dataclasses, which freezes the dicts and lists that they are given too."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, dict) and not isinstance(value, FrozenDict):
                object.__setattr__(self, name, FrozenDict(value))
            elif isinstance(value, list):
                object.__setattr__(self, name, tuple(value))
