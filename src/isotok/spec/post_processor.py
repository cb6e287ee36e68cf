"""What the post-processor puts around encoded texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from isotok.errors import InputError, UnsupportedError

T = TypeVar("T")


@dataclass(frozen=True)
class TemplatePart:
    """The first text ("A"), the second ("B") or fixed ids."""

    content: Literal["A", "B"] | tuple[int, ...]
    type_id: int = 0


@dataclass(frozen=True)
class TrimOffsets:
    """Leaves a token's outer spaces out of its span, as the ByteLevel post-processor can."""

    add_prefix_space: bool


@dataclass(frozen=True)
class PostProcessor:
    """A template for one text and one for a pair. Every call applies them through `arrange`.

    BERT's `pair` is (101,) A (102,) B (102,), so the texts [7] and [8, 9] give 101 7 102 8 9 102.
    Without `add_special_tokens` only the texts are left, in the template's order: 7 8 9.
    """

    single: tuple[TemplatePart, ...] = (TemplatePart("A"),)
    pair: tuple[TemplatePart, ...] = (TemplatePart("A"), TemplatePart("B", 1))
    trims: tuple[TrimOffsets, ...] = ()

    def arrange(
        self, texts: Sequence[T], add_special_tokens: bool, own: Callable[[tuple[int, ...]], T]
    ) -> list[tuple[T, TemplatePart]]:
        """Each part with what fills it: one of `texts`, or `own` of the template's own ids.

        A text may be its ids, its spans or a whole column of a batch.
        """
        filled = []
        for part in self.single if len(texts) == 1 else self.pair:
            if isinstance(part.content, str):
                filled.append((texts[0 if part.content == "A" else -1], part))
            elif add_special_tokens:
                filled.append((own(part.content), part))
        return filled

    def apply(
        self,
        texts: Sequence[Sequence[Any]],
        add_special_tokens: bool,
        own: Callable[[tuple[int, ...]], Sequence[Any]] = tuple,
    ) -> list[Any]:
        """The parts joined into one row."""
        row: list[Any] = []
        for values, _ in self.arrange(texts, add_special_tokens, own):
            row += values
        return row

    def room(self, option: str, limit: int, texts: int, add_special_tokens: bool) -> int:
        """What is left for one text or two of the `limit` that the caller gave as `option`."""
        added = len(self.apply([[]] * texts, add_special_tokens))
        if added > limit:
            raise InputError(
                f"{option}={limit} is less than the {added} tokens that the template adds; "
                "raise it, or pass add_special_tokens=False."
            )
        return limit - added

    def around_text(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The ids that go before a single text, and those that go after it."""
        row = self.apply([["A"]], True)
        if row.count("A") != 1:
            raise UnsupportedError(
                "a template for single texts must hold the text exactly once; correct the "
                "post-processor's `single`."
            )
        return tuple(row[: row.index("A")]), tuple(row[row.index("A") + 1 :])


def bert_template(cls: int, sep: int) -> PostProcessor:
    single = (TemplatePart((cls,)), TemplatePart("A"), TemplatePart((sep,)))
    return PostProcessor(single, (*single, TemplatePart("B", 1), TemplatePart((sep,), 1)))


def roberta_template(cls: int, sep: int) -> PostProcessor:
    end = TemplatePart((sep,))
    single = (TemplatePart((cls,)), TemplatePart("A"), end)
    return PostProcessor(single, (*single, end, TemplatePart("B"), end))


def wrapping_template(before: tuple[int, ...], after: tuple[int, ...]) -> PostProcessor:
    """Puts the same ids around each text, as in BOS text EOS."""

    def wrap(text: Literal["A", "B"], type_id: int) -> tuple[TemplatePart, ...]:
        contents: tuple[Literal["A", "B"] | tuple[int, ...], ...] = (before, text, after)
        return tuple(TemplatePart(content, type_id) for content in contents if content)

    return PostProcessor(wrap("A", 0), wrap("A", 0) + wrap("B", 1))
