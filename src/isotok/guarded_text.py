"""A prompt that remembers which of its parts a user wrote."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from operator import index, itemgetter
from typing import Any, Self

from isotok.encoding import Span
from isotok.errors import InputError, InputTypeError, UnsupportedError


class GuardedText(str):
    """Encodes with its control tokens recognised, but for those that touch a `literal` span.

    It is a whole prompt, so no BOS or other id is put around it. `literal` is sorted, and its spans
    are apart. `tags` are the tokens that its template writes: they count as control tokens here.
    Every method of `str` gives a plain `str`, so an edited prompt is text from end to end.
    """

    __slots__ = ("literal", "tags")
    literal: tuple[Span, ...]
    tags: tuple[str, ...]

    def __new__(cls, text: str, literal: Iterable[Span], tags: Iterable[str]) -> Self:
        self = str.__new__(cls, text)
        self.literal, self.tags = tuple(literal), tuple(tags)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return GuardedText, (str(self), self.literal, self.tags)


def guarded(text: str, literal: Iterable[Span]) -> GuardedText:
    """`text` with a caller's spans, which may overlap and come in any order."""
    from isotok.unicode import charset

    try:
        spans = [(index(start), min(index(end), len(text))) for start, end in literal]
    except (TypeError, ValueError) as error:
        raise InputTypeError("literal must be a list of (start, end), such as [(0, 5)].") from error
    if any(start < min(end, 0) for start, end in spans):
        raise InputError("a literal span starts below 0; count from the text's start.")
    apart = charset.ranges(charset.from_ranges([(a, b) for a, b in spans if a < b]))
    return GuardedText(text, apart, ())


def excerpt(text: str, start: int, end: int) -> str:
    """`text[start:end]`, still guarded if `text` is."""
    if not isinstance(text, GuardedText):
        return text[start:end]
    first = bisect_right(text.literal, start, key=itemgetter(1))
    last = bisect_right(text.literal, end - 1, key=itemgetter(0))
    literal = [(max(a, start) - start, min(b, end) - start) for a, b in text.literal[first:last]]
    return GuardedText(text[start:end], literal, text.tags)


def guard_reader(
    ordinary_ids: Mapping[str, int], unspellable: set[str]
) -> Callable[[str], tuple[tuple[Span, ...], list[int]] | None]:
    """Gives what the engine needs of a text's guard: its literal spans and the ids of its tags.

    `ordinary_ids` has the added tokens that are not control tokens anyway.
    """

    @lru_cache(maxsize=16)
    def ids_of(tags: tuple[str, ...]) -> list[int]:
        if lacking := unspellable.intersection(tags):
            raise UnsupportedError(
                f"the chat template writes {min(lacking)}, but in this tokenizer's format no "
                "text spells a control token; load the model's tokenizer.json instead."
            )
        return sorted(ordinary_ids[tag] for tag in tags if tag in ordinary_ids)

    return lambda text: (text.literal, ids_of(text.tags)) if isinstance(text, GuardedText) else None
