"""A morpheme map as a spec's steps, and back. docs/sarf.md defines the escape, which is frozen.

With the map {"un": U+E000}, "undo" reaches the BPE as U+E000 and "do", and decoding turns it back.
A U+E000 of the text itself is escaped on the way in, so that it does not come out as "un".
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain

from isotok.arguments import check_type, has_surrogate
from isotok.compile.limits import LONGEST_TOKEN, check_limits
from isotok.compile.normalizers import normalizer
from isotok.errors import FormatError, UnsupportedError, brief
from isotok.spec import (
    AddedToken,
    CharFilter,
    NamedDecoder,
    Rewrite,
    Spec,
    UnicodeForm,
    WordPieceDecoder,
)

PRIVATE_USE = (range(0xE000, 0xF900), range(0xF0000, 0xFFFFE), range(0x100000, 0x10FFFE))
# Planes 4 to 6 are unassigned, so no normaliser changes them and no vocabulary has learnt them.
_FIRST_STAND_IN = 0x40000
_FUSE = NamedDecoder("Fuse")
# Joins tokens with spaces, as having no decoder does: no token starts with this prefix.
_SPACED = WordPieceDecoder(prefix="\uffff" * 8, cleanup=False)


def add_morphemes(spec: Spec, morphemes: Mapping[str, str]) -> Spec:
    """`spec`, a tokenizer of rewritten text, as a tokenizer of the text itself."""
    if morpheme_map(spec) is not None:
        raise UnsupportedError(
            "the tokenizer has a morpheme map already, and cannot take two; "
            "start from its tokenizer.json alone, in a folder without the map."
        )
    check_limits(spec)
    forward = encoding(morphemes)
    private = {spelling[0] for spelling in forward.values()}
    _check_normalizers(spec, private)
    backward = {spelling: text for text, spelling in forward.items()}
    decoders = (_SPACED,) if spec.decoders is None else spec.decoders
    return replace(
        spec,
        added_tokens=_added_tokens(spec, morphemes),
        normalizers=(Rewrite(forward), *spec.normalizers),
        decoders=(*decoders, _FUSE, Rewrite(backward)),
    )


def morpheme_map(spec: Spec) -> dict[str, str] | None:
    """The map that `add_morphemes` put into `spec`, or None."""
    check_type("spec", spec, Spec, "a tokenizer's spec")
    match spec.normalizers, spec.decoders:
        case [Rewrite(forward), *_], [*_, NamedDecoder("Fuse"), Rewrite()]:
            return {text: target for text, target in forward.items() if len(target) == 1}
    return None


def without_morphemes(spec: Spec, morphemes: Mapping[str, str]) -> Spec:
    """The tokenizer of rewritten text in `spec`, whose map is `morphemes`."""
    decoders = (spec.decoders or ())[:-2]
    bare = replace(
        spec,
        added_tokens=tuple(replace(token, in_text=True) for token in spec.added_tokens),
        normalizers=spec.normalizers[1:],
        decoders=None if decoders == (_SPACED,) else decoders,
    )
    if add_morphemes(bare, morphemes) != spec:
        raise UnsupportedError("its rewriting is not that of a morpheme map")
    return bare


def ahead_of_morphemes(spec: Spec, tokens: list[AddedToken]) -> list[AddedToken]:
    """New tokens for `spec`, of which those that a morpheme could hide are found before it."""
    if (morphemes := morpheme_map(spec)) is None:
        return tokens
    reserved, overlaps = {*morphemes.values(), escape_of(morphemes)}, _Overlaps(morphemes)
    for token in tokens:
        if not reserved.isdisjoint(token.content):
            raise UnsupportedError(
                f"{brief(token.content)} holds a private-use character of the morpheme map, and "
                "would decode as other text; rename the token."
            )
    return [replace(t, normalized=t.normalized and not overlaps(t.content)) for t in tokens]


def encoding(morphemes: Mapping[str, str]) -> dict[str, str]:
    """What each morpheme, and each character that needs the escape, is rewritten to.

    The spellings are a prefix code over characters that are never copied through, so reading them
    from the left restores any text. No escaped spelling holds a morpheme's character.
    """
    _check(morphemes)
    escape = escape_of(morphemes)
    escaped = enumerate(sorted([*morphemes.values(), escape]), _FIRST_STAND_IN)
    return {char: escape + chr(stand_in) for stand_in, char in escaped} | dict(morphemes)


def escape_of(morphemes: Mapping[str, str]) -> str:
    """The highest private-use character that the map does not use."""
    used = {*morphemes.values(), *"".join(morphemes)}
    for char in map(chr, chain.from_iterable(map(reversed, reversed(PRIVATE_USE)))):
        if char not in used:
            return char
    raise UnsupportedError("the map uses every private-use character; leave one for the escape.")


def _check(morphemes: Mapping[str, object]) -> None:
    check_type("morphemes", morphemes, Mapping, "a dict from morphemes to characters")
    owners: dict[str, str] = {}
    for morpheme, target in morphemes.items():
        if not (isinstance(morpheme, str) and morpheme and not has_surrogate(morpheme)):
            raise FormatError(f"{brief(morpheme)} cannot be a morpheme; remove it from the map.")
        if not (isinstance(target, str) and len(target) == 1 and _is_private(target)):
            raise FormatError(
                f"the morpheme {brief(morpheme)} is mapped to {brief(target)}; map each morpheme "
                "to one private-use character, such as U+E000."
            )
        if owners.setdefault(target, morpheme) != morpheme:
            raise FormatError(
                f"{brief(owners[target])} and {brief(morpheme)} are both mapped to "
                f"U+{ord(target):04X}, so decoding could not tell them apart; give each its own "
                "character."
            )


def _is_private(char: str) -> bool:
    return any(ord(char) in area for area in PRIVATE_USE)


def _check_normalizers(spec: Spec, private: set[str]) -> None:
    steps = [step for step in spec.normalizers if step != CharFilter("ByteLevel")]
    if steps and (lost := private - set(normalizer(steps)("".join(private)))):
        raise FormatError(
            f"the tokenizer's normaliser removes U+{ord(min(lost)):04X}, which the map needs; "
            "the two do not belong together."
        )


class _Overlaps:
    """Tells whether, in some text, a string can share characters with one of `texts`.

    With the text "ab": "xaby" holds it, "xa" ends in its start, "by" starts with its end.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = sorted(texts)
        self._reversed = sorted(text[::-1] for text in self._texts)
        self._longest = min(max(map(len, self._texts), default=0), LONGEST_TOKEN)
        self._without_texts = normalizer([Rewrite(dict.fromkeys(self._texts, ""))])
        # No text holds a surrogate.
        self._joined = "\ud800".join(self._texts)

    def inside(self, text: str) -> bool:
        return self._without_texts(text) != text

    def __call__(self, text: str) -> bool:
        return (
            self.inside(text)
            or self._ends_in_a_start(text, self._texts)
            or self._ends_in_a_start(text[::-1], self._reversed)
            or (len(text) < self._longest and text in self._joined)
        )

    def _ends_in_a_start(self, text: str, ordered: list[str]) -> bool:
        ends = (text[-size:] for size in range(1, min(len(text), self._longest)))
        return any(
            (at := bisect_left(ordered, end)) < len(ordered) and ordered[at].startswith(end)
            for end in ends
        )


def _added_tokens(spec: Spec, morphemes: Mapping[str, str]) -> tuple[AddedToken, ...]:
    """SARF looks for added tokens in the rewritten text, which is the engine's second pass.

    Control tokens are the exception: a morpheme inside one must not hide it.
    """
    targets, escape, overlaps = set(morphemes.values()), escape_of(morphemes), _Overlaps(morphemes)
    has_spaces = any(morpheme != morpheme.strip() for morpheme in morphemes)

    def placed(token: AddedToken) -> AddedToken:
        text = token.content
        if escape in text or any(0 <= ord(char) - _FIRST_STAND_IN <= len(targets) for char in text):
            raise UnsupportedError(
                f"the added token {brief(text)} holds part of the map's escape; rename the token."
            )
        if not targets.isdisjoint(text):
            # One that only spells morphemes is text, whatever its file calls it.
            special = token.special and not targets.issuperset(text)
            return replace(token, normalized=True, special=special)
        if token.special:
            return replace(token, normalized=token.normalized and not overlaps(text))
        if token.normalized:
            return token
        if overlaps.inside(text):
            return replace(token, in_text=False)
        looks_around = token.single_word or (has_spaces and (token.lstrip or token.rstrip))
        return replace(token, normalized=looks_around or overlaps(text))

    tokens = tuple(map(placed, spec.added_tokens))
    pairs = zip(spec.added_tokens, tokens, strict=True)
    if moved := {new.content for old, new in pairs if new.normalized and not old.normalized}:
        _check_moved(spec, tokens, moved, targets)
    return tokens


def _check_moved(
    spec: Spec, tokens: Iterable[AddedToken], moved: set[str], targets: set[str]
) -> None:
    """The second pass comes after the tokenizer's own normaliser and its other raw tokens."""
    # These steps treat a private-use character as the end of the text.
    stops_at_targets = all(
        isinstance(step, UnicodeForm) or step == CharFilter("Lowercase")
        for step in spec.normalizers
    )
    overlaps = _Overlaps(moved)
    for token in tokens:
        if token.content not in moved:
            exact = token.special or not token.in_text or not overlaps(token.content)
        else:
            exact = not spec.normalizers or (stops_at_targets and targets.issuperset(token.content))
        if not exact:
            raise UnsupportedError(
                f"the added token {brief(token.content)} would have to be found after the "
                "morphemes but before the normaliser and the normalised tokens, which isotok "
                'cannot do; set "normalized" to true for the tokens that are not special.'
            )
