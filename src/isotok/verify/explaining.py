"""Saying where two loadings of one model part."""

from collections.abc import Collection, Iterator, Sequence

from isotok.spec import METASPACE
from isotok.tokenizer import Tokenizer
from isotok.verify.counterparts import Counterpart, spellings

_LONGEST_STEP = 160


def where_they_part(first: Tokenizer, second: Tokenizer, text: str) -> str:
    """The earliest stage at which the two treat `text` differently."""
    sides = [(side, side.encode(text, parse_special=True)) for side in (first, second)]
    added = [_added_tokens(side, text, ids) for side, ids in sides]
    if added[0] != added[1]:
        return f"Added tokens: the first finds {added[0]}, the second {added[1]}."
    seen = [
        b"".join(map(side.token_bytes, ids)).decode(errors="backslashreplace")
        for side, ids in sides
    ]
    unknown = any(side.unk_id in ids for side, ids in sides)
    if unknown:
        # An unknown token hides the text that it stands for.
        seen = [side.normalize(text).replace(METASPACE, " ").strip(" ") for side, _ in sides]
    if seen[0] != seen[1]:
        return f"Normaliser or prefix space: the first encodes {seen[0]!r}, the second {seen[1]!r}."
    pieces = [side.split(text) for side, _ in sides]
    if len(pieces[0]) != len(pieces[1]) or (
        pieces[0] != pieces[1] and "".join(pieces[0]) == "".join(pieces[1])
    ):
        return f"Splitting: the first cuts the text into {pieces[0]}, the second into {pieces[1]}."
    cause = "Unknown tokens" if unknown else "Model"
    return f"{cause}: both see the same text and pieces, but choose different tokens."


def _added_tokens(tokenizer: Tokenizer, text: str, ids: Sequence[int]) -> list[str]:
    contents = {
        token.id: token.content
        for token in tokenizer.spec.added_tokens
        # The model gives the unknown token too, for any text that it lacks.
        if token.id != tokenizer.unk_id or token.content in text
    }
    return [contents[token_id] for token_id in ids if token_id in contents]


def differences(counterpart: Counterpart) -> Iterator[str]:
    """How the two are built differently. Not each difference need change a result."""
    first, second = counterpart.ours, counterpart.twin
    if second is None:
        return
    if renumbered := counterpart.renumbered:
        ours, theirs = next(iter(renumbered.items()))
        yield (
            f"Ids: {len(renumbered):,} tokens have different ids, such as "
            f"{first.id_to_token(ours)!r} ({ours} and {theirs}). The checks go by token instead."
        )
    yield from _only_in_one("Tokens", *(spellings(side.spec).values() for side in (first, second)))
    yield from _only_in_one(
        "Added tokens found in text",
        *([t.content for t in side.spec.added_tokens if t.in_text] for side in (first, second)),
    )
    for title, stage in (
        ("Normaliser", "normalizers"),
        ("Splitting", "pre_tokenizers"),
        ("Decoder", "decoders"),
    ):
        steps = [getattr(side.spec, stage) for side in (first, second)]
        if steps[0] != steps[1]:
            yield f"{title}: the first has {_steps(steps[0])}; the second has {_steps(steps[1])}."


def _only_in_one(title: str, first: Collection[str], second: Collection[str]) -> Iterator[str]:
    for side, here, there in ("first", first, set(second)), ("second", second, set(first)):
        if only := [token for token in here if token not in there]:
            yield f"{title}: {len(only):,} only in the {side}, such as {only[0]!r}."


def _steps(steps: Sequence[object] | None) -> str:
    texts = map(repr, steps or ())
    shortened = (
        text if len(text) <= _LONGEST_STEP else text[:_LONGEST_STEP] + "…" for text in texts
    )
    return ", ".join(shortened) or "none"
