"""What the post-processor puts around encoded texts."""

from typing import Any, Literal

from isotok.errors import UnsupportedError
from isotok.spec.frozen import Record


class TemplatePart(Record):
    """The first text ("A"), the second ("B") or fixed ids."""

    content: Literal["A", "B"] | tuple[int, ...]
    type_id: int = 0


class TrimOffsets(Record):
    """Leaves a token's outer spaces out of its span, as the ByteLevel post-processor can."""

    add_prefix_space: bool


class PostProcessor(Record):
    """A template for one text and one for a pair.

    BERT's `pair` is (101,) A (102,) B (102,), so the texts [7] and [8, 9] give 101 7 102 8 9 102.
    Without `add_special_tokens` only the texts are left, in the template's order: 7 8 9.
    """

    single: tuple[TemplatePart, ...] = (TemplatePart("A"),)
    pair: tuple[TemplatePart, ...] = (TemplatePart("A"), TemplatePart("B", 1))
    trims: tuple[TrimOffsets, ...] = ()

    def around_text(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The ids that go before a single text, and those that go after it."""
        row: list[Any] = [item for part in self.single for item in part.content]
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
