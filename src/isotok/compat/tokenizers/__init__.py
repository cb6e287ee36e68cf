"""The `Tokenizer`, `Encoding` and `DecodeStream` of tokenizers 0.23, on isotok's engine."""

from isotok.compat.tokenizers.encoding import Encoding
from isotok.compat.tokenizers.stream import DecodeStream
from isotok.compat.tokenizers.tokenizer import Tokenizer

__all__ = ["DecodeStream", "Encoding", "Tokenizer"]
