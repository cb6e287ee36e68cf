"""The vocabulary: a model's tokens, and those that were added to them.

After a ByteLevel step, a model's tokens are spelled in `byte_alphabet.ALPHABET`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace

from isotok.spec.frozen import Frozen, Merges, Pair, Record

# Unigram scores a character without a token this far below the lowest token.
UNKNOWN_PENALTY = 10.0


class AddedToken(Record):
    """A token found in the text before the model runs."""

    id: int
    content: str
    special: bool = False
    normalized: bool = False
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    # False for the control tokens of sentencepiece and mistral-common, which no text can spell.
    in_text: bool = True
    # It decodes to nothing, as do the tokens that pad a GGUF's vocabulary.
    silent: bool = False


class Bpe(Frozen):
    """Byte-pair encoding.

    With `merges` only those pairs merge, in list order.
    Without, any pair merges whose concatenation is a token: the highest of `scores` (by id)
    first, as in sentencepiece, or else the lowest id first, as in tiktoken.
    """

    vocab: Mapping[str, int] = field(repr=False)
    merges: Sequence[Pair] | None = field(default=None, repr=False)
    scores: Sequence[float] | None = field(default=None, repr=False)
    unk_token: str | None = None
    fuse_unk: bool = False
    byte_fallback: bool = False
    ignore_merges: bool = False
    prefix: str = ""
    suffix: str = ""
    # sentencepiece's user-defined tokens: matched first in the normalised text and never merged.
    user_defined: tuple[str, ...] = ()
    # Ids in `vocab` that no text or merge gives: sentencepiece's control, unknown and byte tokens.
    reserved: frozenset[int] = frozenset()

    def __post_init__(self) -> None:
        if not isinstance(self.merges, Merges | None):
            object.__setattr__(self, "merges", Merges(list(self.merges or ())))
        super().__post_init__()

    def joined(self, pair: Pair) -> str:
        """The token that merging `pair` gives."""
        return pair[0] + pair[1][len(self.prefix) :]


class Unigram(Frozen):
    """`tokens` holds (text, score) by id."""

    tokens: Sequence[tuple[str, float]] = field(repr=False)
    unk_id: int | None = None
    byte_fallback: bool = False
    # As in `Bpe`; sentencepiece's unused tokens are reserved too.
    user_defined: tuple[str, ...] = ()
    reserved: frozenset[int] = frozenset()
    # That of a character without a token. None leaves it to `UNKNOWN_PENALTY`.
    unk_score: float | None = None


class WordPiece(Frozen):
    vocab: Mapping[str, int] = field(repr=False)
    unk_token: str = "[UNK]"
    prefix: str = "##"
    max_chars: int = 100


class WordLevel(Frozen):
    vocab: Mapping[str, int] = field(repr=False)
    unk_token: str = "<unk>"


Model = Bpe | Unigram | WordPiece | WordLevel


def ids_by_token(model: Model) -> Mapping[str, int]:
    if isinstance(model, Unigram):
        return {text: token_id for token_id, (text, _) in enumerate(model.tokens)}
    return model.vocab


def with_ids(
    tokens: Iterable[AddedToken],
    known: Mapping[str, int],
    free_ids: Iterator[int],
    earlier: Iterable[AddedToken] = (),
) -> tuple[AddedToken, ...]:
    """`earlier`, then `tokens`. Each of these keeps an id that its text has, or gets a free one."""
    by_text = {token.content: token for token in earlier}
    for token in tokens:
        text = token.content
        if same := by_text.get(text):
            by_text[text] = replace(token, id=same.id, special=token.special or same.special)
        elif text:
            token_id = known[text] if text in known else next(free_ids)
            by_text[text] = token if token.id == token_id else replace(token, id=token_id)
    return tuple(by_text.values())
