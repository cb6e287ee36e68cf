"""Tokens in groups that hold whole characters, as people can read them."""

import codecs
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from isotok.sarf.steps import escape_of, morpheme_map
from isotok.tokenizer import Tokenizer


class Group(NamedTuple):
    """The fewest neighbouring tokens that hold whole characters: usually one token."""

    ids: list[int]
    text: str


def token_groups(tokenizer: Tokenizer, ids: Sequence[int]) -> Iterator[Group]:
    groups = _character_groups(tokenizer, ids)
    morphemes = morpheme_map(tokenizer.spec)
    if morphemes is None:
        return groups
    return _restored(tokenizer, list(groups), escape_of(morphemes))


def _restored(tokenizer: Tokenizer, groups: list[Group], escape: str) -> Iterator[Group]:
    """A SARF morpheme or escape that several tokens spell is text only when they are together."""
    ids: list[int] = []
    for number, group in enumerate(groups, 1):
        ids += group.ids
        if number == len(groups) or not group.text.endswith(escape):
            text = tokenizer.decode_bytes(ids).decode(errors="backslashreplace")
            yield Group(ids, text) if len(ids) > 1 else group
            ids = []


def _character_groups(tokenizer: Tokenizer, ids: Sequence[int]) -> Iterator[Group]:
    utf8 = codecs.getincrementaldecoder("utf-8")("backslashreplace")
    start, text = 0, ""
    for end, token_id in enumerate(ids, 1):
        # A token that decodes to nothing, such as sentencepiece's <s>, is shown by its name.
        data = tokenizer.token_bytes(token_id) or tokenizer.id_to_token(token_id).encode()
        text += utf8.decode(data, final=end == len(ids))
        if not utf8.getstate()[0]:
            yield Group(list(ids[start:end]), text)
            start, text = end, ""
