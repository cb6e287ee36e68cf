"""Tokens by their spelling and by their id, with the added ones laid over the model's."""

from typing import TYPE_CHECKING

from isotok._native import Vocabulary
from isotok.errors import InputError

if TYPE_CHECKING:
    from isotok.spec import Spec


class TokenLookup:
    def __init__(self, skeleton: "Spec", vocabulary: Vocabulary) -> None:
        self._vocabulary, self._named = vocabulary, skeleton.config.named_tokens
        self._size = vocabulary.size
        self._ids = {token.content: token.id for token in skeleton.added_tokens}
        self._texts = {token.id: token.content for token in reversed(skeleton.added_tokens)}

    def id_of(self, token: str) -> int | None:
        return self._ids[token] if token in self._ids else self._vocabulary.find(token)

    def named_id(self, name: str) -> int | None:
        return self.id_of(self._named[name]) if name in self._named else None

    def text_of(self, token_id: int) -> str:
        token = self._vocabulary.token(token_id) if 0 <= token_id < self._size else None
        if token is None:
            raise InputError(
                f"id {token_id} is not a token of this vocabulary, "
                f"whose ids run from 0 to {self._size - 1}."
            )
        return self._texts.get(token_id, token)

    def all_ids(self) -> dict[str, int]:
        tokens = enumerate(self._vocabulary.model_tokens())
        return {token: token_id for token_id, token in tokens if token is not None} | self._ids
