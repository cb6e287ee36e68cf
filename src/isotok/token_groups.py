"""Tokens in groups that hold whole characters, as people can read them."""

import codecs
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from isotok.spec import Rewrite
from isotok.tokenizer import Tokenizer, core_of


class Group(NamedTuple):
    """The fewest neighbouring tokens that hold whole characters: usually one token."""

    ids: tuple[int, ...]
    text: str


def is_fragment(token: bytes) -> bool:
    """Whether a token holds part of a character."""
    return token.decode(errors="ignore").encode() != token


def token_groups(tokenizer: Tokenizer, ids: Sequence[int]) -> Iterator[Group]:
    groups = _character_groups(tokenizer, ids)
    skeleton = core_of(tokenizer).skeleton
    if not any(isinstance(step, Rewrite) for step in skeleton.normalizers):
        return groups
    from isotok.sarf.steps import escape_of, morpheme_map  # It loads the compiler.

    morphemes = morpheme_map(skeleton)
    if morphemes is None:
        return groups
    return _restored(tokenizer, list(groups), escape_of(morphemes))


def _restored(tokenizer: Tokenizer, groups: list[Group], escape: str) -> Iterator[Group]:
    """A SARF morpheme or escape that several tokens spell is text only when they are together."""
    ids: tuple[int, ...] = ()
    for number, group in enumerate(groups, 1):
        ids += group.ids
        if number == len(groups) or not group.text.endswith(escape):
            text = tokenizer.decode_bytes(ids).decode(errors="backslashreplace")
            yield Group(ids, text) if len(ids) > 1 else group
            ids = ()


def _character_groups(tokenizer: Tokenizer, ids: Sequence[int]) -> Iterator[Group]:
    @cache
    def bytes_of(token_id: int) -> bytes:
        # A token that decodes to nothing, such as sentencepiece's <s>, is shown by its name.
        return tokenizer.token_bytes(token_id) or tokenizer.id_to_token(token_id).encode()

    # A text repeats its tokens, so each step and each group is worked out once.
    @cache
    def unfinished(held: bytes, token_id: int) -> bytes:
        data = held + bytes_of(token_id)
        return data[codecs.utf_8_decode(data, "replace", False)[1] :]

    @cache
    def group_of(*run: int) -> Group:
        return Group(run, b"".join(map(bytes_of, run)).decode(errors="backslashreplace"))

    start, held = 0, b""
    for end, token_id in enumerate(ids, 1):
        if not (held := unfinished(held, token_id)):
            yield group_of(*ids[start:end])
            start = end
    if held:
        yield group_of(*ids[start:])
