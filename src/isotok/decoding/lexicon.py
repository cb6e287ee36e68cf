"""The token that a decoder chain is given for each id."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from operator import index

from isotok import spec
from isotok._native import Vocabulary, ids_spelled_as
from isotok.decoding.characters import BYTE_SPELLINGS
from isotok.errors import FormatError
from isotok.spec.byte_alphabet import level_bytes, spell


def misread_tokens(description: spec.Spec, find: Callable[[str], int | None]) -> dict[int, str]:
    """The added tokens, such as "Köln", that a ByteLevel decoder would take for spelled bytes."""
    is_byte_level = spec.NamedDecoder("ByteLevel") in (description.decoders or ())
    if not is_byte_level or description.conventions.verbatim_added_tokens:
        return {}
    texts = {token.id: token.content for token in reversed(description.added_tokens)}
    misread = {n: text for n, text in texts.items() if level_bytes(text) != text.encode()}
    if description.conventions.added_tokens_decode_as_text:
        return misread
    # Where the model gives the same id for those bytes, they are what it means.
    return {n: text for n, text in misread.items() if find(text) != n}


def _special_ids(description: spec.Spec, vocabulary: Vocabulary) -> frozenset[int]:
    special = [token for token in description.added_tokens if token.special]
    if not description.conventions.skips_by_text:
        return frozenset(token.id for token in special)
    return frozenset(ids_spelled_as(vocabulary, [token.content for token in special]))


class Lexicon:
    def __init__(self, description: spec.Spec, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.special_ids = cache(partial(_special_ids, description, vocabulary))
        self.skipped_tokens_divide = description.conventions.skipped_tokens_divide
        self.respelled = {
            token_id: spell((vocabulary.token(token_id) or "").encode())
            for token_id in misread_tokens(description, vocabulary.find)
        } | {token.id: "" for token in description.added_tokens if token.silent}
        as_text = description.conventions.added_tokens_decode_as_text
        self._plain_texts = description.added_tokens if as_text else ()

    def all_tokens(self) -> dict[int, str]:
        tokens = enumerate(self.vocabulary.tokens())
        return {n: token for n, token in tokens if token is not None} | self.respelled

    def token(self, token_id: int) -> str:
        token = self.respelled.get(token_id)
        return self.vocabulary.token(token_id) or "" if token is None else token

    def tokens(self, ids: Iterable[int], skip_special: bool) -> list[str]:
        """The tokens of `ids`, which must all exist."""
        ids = map(index, ids)  # A tensor's elements would not be found in a set of ints.
        if not skip_special:
            return list(map(self.token, ids))
        special = self.special_ids()
        if self.skipped_tokens_divide:
            return ["" if token_id in special else self.token(token_id) for token_id in ids]
        return [self.token(token_id) for token_id in ids if token_id not in special]

    def fixed_tokens(
        self, step: spec.SentencePieceDecoder
    ) -> tuple[dict[str, str], dict[str, bytes]]:
        """The text of the control and unknown tokens, and the byte of each byte token."""
        surfaces = {token.content: token.content for token in self._plain_texts}
        surfaces |= dict.fromkeys(map(self.token, step.control_ids), "")
        if step.unk_id is not None:
            surfaces[self.token(step.unk_id)] = step.unk_surface
        if strays := [n for n in step.byte_ids if self.token(n) not in BYTE_SPELLINGS]:
            raise FormatError(
                f"the decoder takes id {min(strays)} for a byte, but it is no token like <0x41>; "
                "the tokenizer's file is damaged, so fetch it again."
            )
        return surfaces, {token: BYTE_SPELLINGS[token] for token in map(self.token, step.byte_ids)}
