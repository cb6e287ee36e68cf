"""An inspection as the tables that the terminal and the page both show."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from isotok.cost.appendix import Listing
from isotok.display import printable
from isotok.inspect.comparison import Comparison
from isotok.inspect.inspection import Inspection
from isotok.inspect.usage import Usage

_REASONS = {
    "bytes": "no text needs these bytes",
    "merges": "the merges never give it",
    "scores": "another split scores higher",
    "pattern": "the split pattern cuts it",
}
_LENGTHS = ((1, 1), (2, 2), (3, 3), (4, 4), (5, 6), (7, 8), (9, 12), (13, 16))
_LONGEST_SHOWN = 36


def summary(found: Inspection) -> Listing:
    makeup = found.makeup
    counts = {
        "Tokens": makeup.tokens,
        "Added tokens": makeup.added,
        "Partial characters": len(makeup.partial),
        "Duplicates": _surplus(makeup.duplicates),
        "Equal in NFC": _surplus(makeup.equivalents),
        "Case or space variants": makeup.variants,
        "Unreachable": len(found.unreachable),
    }
    return _shares("Vocabulary", "", counts, makeup.tokens)


def distributions(found: Inspection, most: int) -> list[Listing]:
    makeup = found.makeup
    scripts = dict(islice(makeup.by_script.items(), most))
    if rest := len(makeup.by_script) - len(scripts):
        scripts[f"{rest} more"] = sum(makeup.by_script.values()) - sum(scripts.values())
    lengths: Counter[str] = Counter()
    for length, count in makeup.by_length.items():
        low, high = next((span for span in _LENGTHS if length <= span[1]), (17, 0))
        lengths[f"{low}" if low == high else f"{low}–{high}" if high else f"{low}+"] += count
    return [
        _shares("By script", "Script", scripts, makeup.tokens),
        _shares("By length", "Characters", lengths, makeup.tokens),
    ]


def examples(found: Inspection, most: int) -> Iterator[Listing]:
    def text(token_id: int) -> str:
        return _quoted(found.text(token_id))

    makeup = found.makeup
    rows = [[text(n), _REASONS[reason], str(n)] for n, reason in found.unreachable.items()]
    yield from _first("Unreachable", ["Token", "Why", "Id"], rows, most, 2)
    for title, groups in ("Duplicates", makeup.duplicates), ("Equal in NFC", makeup.equivalents):
        rows = [
            [text(ids[0]), ", ".join(map(str, ids[:8])) + " …" * (len(ids) > 8)] for ids in groups
        ]
        yield from _first(title, ["Token", "Ids"], rows, most)
    rows = [[text(n), str(n)] for n in makeup.partial]
    yield from _first("Partial characters", ["Token", "Id"], rows, most)


def on_corpus(found: Inspection, most: int) -> Iterator[Listing]:
    if found.usage is None:
        return
    columns: dict[str, Callable[[Usage], str]] = {
        "Corpus": lambda usage: printable(usage.name),
        "Tokens": lambda usage: f"{usage.tokens:,}",
        "A char": lambda usage: _figure(usage.tokens_per_char, ".3f"),
        "A word": lambda usage: _figure(usage.tokens_per_word, ".2f"),
        "In use": lambda usage: f"{usage.used_share:.1%}",
        "Entropy": lambda usage: _figure(usage.entropy, ".2f"),
        "Rényi": lambda usage: _figure(usage.renyi_efficiency, ".3f"),
    }
    if found.usage.unknown:
        columns["Unknown"] = lambda usage: f"{usage.unknown:,}"
    parts = [*found.parts, found.usage] if found.parts[1:] else found.parts
    rows = [[cell(usage) for cell in columns.values()] for usage in parts]
    yield Listing("On the corpus", list(columns), rows)
    rows = [
        [_quoted(word.word), f"{word.count:,}", f"{word.tokens:,}", f"{word.count * word.tokens:,}"]
        for word in found.usage.dearest_words[:most]
    ]
    yield from _first("Dearest words", ["Word", "Times", "Tokens each", "Tokens"], rows, most)


def differences(found: Inspection, most: int) -> Iterator[Listing]:
    if (other := found.comparison) is None:
        return
    yield Listing(f"Against {printable(other.against)}", ["", "Tokens"], _totals(other))
    rows = [
        [
            printable(c.name),
            f"{c.changed_lines:,} of {c.lines:,}",
            f"{c.tokens_before:,}",
            f"{c.tokens_after:,}",
        ]
        for c in other.changes
    ]
    title = "Ids that change" + ("" if found.usage else ", in the built-in corpus")
    yield Listing(title, ["Text", "Lines changed", "Tokens before", "Tokens after"], rows)
    for title, tokens in ("Added", other.added), ("Removed", other.removed):
        rows = [[_quoted(text), str(n)] for n, text in islice(tokens.items(), most)]
        yield from _first(title, ["Token", "Id"], rows, most, total=len(tokens))
    moved = islice(other.renumbered.items(), most)
    rows = [[_quoted(found.text(new)), str(old), str(new)] for old, new in moved]
    yield from _first(
        "Renumbered", ["Token", "Before", "After"], rows, most, total=len(other.renumbered)
    )


def _totals(other: Comparison) -> list[list[str]]:
    sizes = other.kept, len(other.added), len(other.removed), len(other.renumbered)
    names = "Kept", "Added", "Removed", "Renumbered"
    return [[name, f"{size:,}"] for name, size in zip(names, sizes, strict=True)]


def _first(
    title: str,
    header: list[str],
    rows: list[list[str]],
    most: int,
    text_columns: int = 1,
    total: int = 0,
) -> Iterator[Listing]:
    if total := total or len(rows):
        title += f" (the first {most} of {total:,})" * (total > most)
        yield Listing(title, header, rows[:most], text_columns)


def _shares(title: str, heading: str, counts: Mapping[str, int], total: int) -> Listing:
    rows = [[name, f"{count:,}", f"{count / total:.1%}"] for name, count in counts.items()]
    return Listing(title, [heading, "Tokens", "Share"], rows)


def _surplus(groups: Sequence[Sequence[int]]) -> int:
    return sum(len(ids) - 1 for ids in groups)


def _quoted(text: str) -> str:
    """Quotes show a token's spaces, and escapes whatever else would not be seen."""
    shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return f'"{shown}"' if len(shown) <= _LONGEST_SHOWN else f'"{shown[:_LONGEST_SHOWN]}"…'


def _figure(value: float | None, layout: str) -> str:
    return "n/a" if value is None else format(value, layout)
