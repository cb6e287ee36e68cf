"""The tokens that WordPiece takes in a word before it finds the word unknown.

With "a", "ab" and "##bX" but no "##X", the word "abX" is unknown, since "ab" leads nowhere. Without
"ab" it would be "a" and "##bX". So the text needs "ab", though its ids never show it.
"""

from collections.abc import Iterator, Sequence

from isotok.encoding import Batch
from isotok.prune.needs import stray_tokens
from isotok.spec import WordPiece
from isotok.tokenizer import Tokenizer


class DeadEnds:
    def __init__(self, tokenizer: Tokenizer) -> None:
        model = tokenizer.spec.model
        self._tokenizer = tokenizer
        # Where each character of a token is a token too, every way through a word fails alike.
        self._model = model if isinstance(model, WordPiece) and any(stray_tokens(model)) else None

    def tried(self, texts: Sequence[str], batch: Batch, parse_special: bool) -> list[int]:
        """`batch` holds the ids of `texts`."""
        if self._model is None:
            return []
        words = {
            word
            for text, ids in zip(texts, batch, strict=True)
            if self._tokenizer.unk_id in ids
            for word in self._tokenizer.split(text, parse_special=parse_special)
            if len(word) <= self._model.max_chars
        }
        return [token_id for word in words for token_id in _longest_first(word, self._model)]


def _longest_first(word: str, model: WordPiece) -> Iterator[int]:
    start, end = 0, len(word)
    while start < end:
        token = (model.prefix if start else "") + word[start:end]
        if token in model.vocab:
            yield model.vocab[token]
            start, end = end, len(word)
        else:
            end -= 1
