"""A whole tokenizer."""

from dataclasses import field

from isotok.spec.config import Config
from isotok.spec.conventions import TOKENIZERS, Conventions
from isotok.spec.frozen import Frozen, Record
from isotok.spec.models import AddedToken, Model, Unigram
from isotok.spec.post_processor import PostProcessor
from isotok.spec.steps import ByteLevel, DecoderStep, NormalizerStep, PreTokenizerStep


class Origin(Record):
    """Where a spec was read from."""

    source: str = ""
    format: str = ""
    # The files that decide the ids, the main one first.
    files: tuple[str, ...] = ()
    revision: str | None = None


class Spec(Frozen):
    model: Model
    added_tokens: tuple[AddedToken, ...] = ()
    normalizers: tuple[NormalizerStep, ...] = ()
    pre_tokenizers: tuple[PreTokenizerStep, ...] = ()
    post_processor: PostProcessor = field(default_factory=PostProcessor)
    # None joins tokens with spaces, as tokenizers does without a decoder.
    decoders: tuple[DecoderStep, ...] | None = None
    conventions: Conventions = TOKENIZERS
    config: Config = field(default_factory=Config, repr=False)
    origin: Origin = Origin()

    def is_byte_level(self) -> bool:
        return any(isinstance(step, ByteLevel) for step in self.pre_tokenizers)

    def tokens_by_id(self) -> dict[int, str]:
        if isinstance(self.model, Unigram):
            tokens = dict(enumerate(token for token, _ in self.model.tokens))
        else:
            tokens = {token_id: token for token, token_id in self.model.vocab.items()}
        return tokens | {token.id: token.content for token in reversed(self.added_tokens)}
