"""The tokens that no text can reach.

That a token's own text gives other ids shows little: "##ing" needs a word before it, and a byte
needs the rest of its character. So each rule here is something that a token needs in any context.
The normaliser is left out, which can only make more tokens reachable.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise, product
from typing import Literal

from isotok.spec import Bpe, ByteLevel, Metaspace, Spec, Split, Unigram, WordPiece, ids_by_token
from isotok.spec.byte_alphabet import ALPHABET, BYTE_TOKENS, CONTINUATION_BYTES, byte_of, unspell
from isotok.token_groups import is_fragment
from isotok.tokenizer import Tokenizer

Reason = Literal["bytes", "merges", "scores", "pattern"]
# Where in a piece a token must lie.
Place = Literal["anywhere", "whole", "after the start"]

_NEVER_IN_UTF8 = bytes([0xC0, 0xC1, *range(0xF5, 0x100)])
# One of each kind of character that split patterns tell apart, and runs that shift their groups.
_NEIGHBOURS = ("", "a", "A", "1", "11", " ", "  ", "\t", "\n", "!", "'", "中", "ก", "\u0301", "€")
# Far above the rounding of a sum of 64-bit scores.
_CLEARLY_BETTER = 1e-3


def unreachable(spec: Spec) -> dict[int, Reason]:
    model = spec.model
    tokens = {n: token for token, n in ids_by_token(model).items()}
    for token in spec.added_tokens:
        tokens.pop(token.id, None)
    if isinstance(model, Unigram):
        tokens.pop(-1 if model.unk_id is None else model.unk_id, None)
    unmodelled = {getattr(model, "unk_token", None), *getattr(model, "user_defined", ())}
    tokens = {n: token for n, token in tokens.items() if token not in unmodelled}
    if isinstance(model, Bpe) and (model.prefix or model.suffix):
        return _never_merged(model, tokens)
    fallback = {}
    if getattr(model, "byte_fallback", False):
        fallback = {n: token for n, token in tokens.items() if token in BYTE_TOKENS}
        # A merge may take a byte token, or the unknown one, for its part.
        tokens = {n: token for n, token in tokens.items() if "<0x" not in token}
    if isinstance(model, Bpe) and model.unk_token:
        tokens = {n: token for n, token in tokens.items() if model.unk_token not in token}

    found: dict[int, Reason] = {}
    places: dict[int, Place] = dict.fromkeys(tokens, "anywhere")
    if isinstance(model, Bpe):
        unformed = _losing(spec, replace(model, ignore_merges=False), tokens | fallback)
        for n in unformed:
            if n in fallback:
                byte = byte_of(fallback[n])[0]
                is_needless = byte in _NEVER_IN_UTF8 or (byte < 0x80 and chr(byte) in model.vocab)
                if is_needless and not model.ignore_merges and not spec.is_byte_level():
                    found[n] = "bytes"
            elif model.ignore_merges:
                places[n] = "whole"
            else:
                found[n] = "merges"
    elif isinstance(model, Unigram) and not spec.conventions.scores_whole_text:
        # In 32-bit sums over a whole text, rounding can let a worse split win.
        for n, ids in _losing(spec, model, tokens).items():
            rival = sum(model.tokens[part][1] for part in ids)
            is_plain = "".join(model.tokens[part][0] for part in ids) == tokens[n]
            if is_plain and rival > model.tokens[n][1] + _CLEARLY_BETTER:
                found[n] = "scores"
    found |= _against_the_text(spec, {n: t for n, t in tokens.items() if n not in found}, places)
    return dict(sorted(found.items()))


def _never_merged(model: Bpe, tokens: Mapping[int, str]) -> dict[int, Reason]:
    """For a model that spells the inside or the end of a word: what no merge gives."""
    if model.merges is None or model.ignore_merges:
        return {}
    given = set(map(model.joined, model.merges)) | BYTE_TOKENS
    return {
        n: "merges"
        for n, token in tokens.items()
        if token not in given
        and len(token.removeprefix(model.prefix).removesuffix(model.suffix)) > 1
    }


def _losing(spec: Spec, model: Bpe | Unigram, tokens: Mapping[int, str]) -> dict[int, list[int]]:
    """The ids that the bare model gives for each token that it does not make of its own text.

    Where a token forms, nothing has crossed its edges, so it forms as it does alone.
    """
    bare = Tokenizer(Spec(model, conventions=spec.conventions))
    known = ids_by_token(model)
    # Such a model may refuse a character that it lacks.
    is_strict = getattr(model, "unk_token", None) is None and getattr(model, "unk_id", None) is None
    is_strict &= not (isinstance(model, Bpe) and spec.conventions.drops_unknown)
    asked = {n: t for n, t in tokens.items() if not is_strict or all(c in known for c in t)}
    batch = bare.encode_batch(list(asked.values()), parse_special=True)
    ids, starts = batch.ids.tolist(), batch.starts.tolist()
    rows = (ids[start:end] for start, end in pairwise(starts))
    return {n: row for n, row in zip(asked, rows, strict=True) if row != [n]}


def _against_the_text(
    spec: Spec, tokens: Mapping[int, str], places: Mapping[int, Place]
) -> dict[int, Reason]:
    """The tokens that no piece of UTF-8 text can hold."""
    model, steps = spec.model, spec.pre_tokenizers
    if any(isinstance(step, ByteLevel) for step in steps[:-1]):
        return {}  # Later steps cut the spelling of bytes, not the text.
    spells_bytes = spec.is_byte_level()
    if spells_bytes and isinstance(model, WordPiece):
        return {}
    found: dict[int, Reason] = {}
    texts: dict[int, str] = {}
    # A character that the model leaves out lets its neighbours meet, wherever the pattern cuts.
    may_drop = isinstance(model, Bpe) and model.unk_token is None and not model.byte_fallback
    if spells_bytes and isinstance(model, Bpe):
        needed = (c for byte, c in enumerate(ALPHABET) if byte not in _NEVER_IN_UTF8)
        may_drop = may_drop and not all(c in model.vocab for c in needed)
    for n, token in tokens.items():
        data = unspell(token) if spells_bytes else token.encode()
        if data is None or not set(_NEVER_IN_UTF8).isdisjoint(data):
            found[n] = "bytes"
        elif not spells_bytes or not is_fragment(data):
            texts[n] = data.decode()
        elif places[n] == "whole":
            found[n] = "merges"
        elif not is_fragment(middle := _without_partial_ends(data)):
            texts[n] = middle.decode()
        elif not may_drop:
            found[n] = "bytes"
    if may_drop or not steps:
        return found
    pieces = _Pieces(spec)
    if isinstance(model, WordPiece):
        rests = {n: t.removeprefix(model.prefix) for n, t in texts.items()}
        doubtful = pieces.cut_alone({n: "a" + t if t != texts[n] else t for n, t in rests.items()})
        doubtful = [
            n
            for n in doubtful
            if rests[n] == texts[n] or not pieces.can_hold(rests[n], "after the start")
        ]
    else:
        doubtful = pieces.cut_alone(texts)
    return found | {n: "pattern" for n in doubtful if not pieces.can_hold(texts[n], places[n])}


def _without_partial_ends(data: bytes) -> bytes:
    rest = data.lstrip(CONTINUATION_BYTES)
    body = rest.rstrip(CONTINUATION_BYTES)
    return body[:-1] if body[-1:] >= b"\xc0" and is_fragment(rest[len(body) - 1 :]) else rest


class _Pieces:
    """The pre-tokenizer alone."""

    def __init__(self, spec: Spec) -> None:
        steps = spec.pre_tokenizers
        self._splitter = Tokenizer(Spec(Bpe({"a": 0}, []), pre_tokenizers=steps))
        self._spaces = {ord(s.replacement): " " for s in steps if isinstance(s, Metaspace)}
        patterns = "".join(step.pattern.source for step in steps if isinstance(step, Split))
        # What lies behind may matter in ways that a few neighbours would not show.
        self._is_known = "(?<" not in patterns
        signs = sorted(set(re.findall(r"[^\w\s]", patterns)))
        self._contexts = [*product(_NEIGHBOURS, repeat=2), *((sign, sign) for sign in signs)]

    def cut_alone(self, texts: Mapping[int, str]) -> list[int]:
        counts = self._splitter.count_pieces(list(texts.values()))
        if counts is None or not self._is_known:
            return []
        return [
            n for n, count in zip(texts, counts.tolist(), strict=True) if count != 1 and texts[n]
        ]

    def can_hold(self, text: str, place: Place) -> bool:
        wanted = text.translate(self._spaces)
        return any(
            wanted == piece if place == "whole" else wanted in piece[place != "anywhere" :]
            for piece in self._around(text, wanted)
        )

    def _around(self, text: str, spaced: str) -> Iterator[str]:
        # A step may put a space of its own before a piece.
        forms = {text, spaced, text[1:] if spaced.startswith(" ") else text}
        for (left, right), form in product(self._contexts, forms):
            for piece in self._splitter.split(left + form + right):
                yield piece.translate(self._spaces)
