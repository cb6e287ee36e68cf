"""From ids back to text, at once or as a stream."""

from isotok.decoding.decoder import Decoder
from isotok.decoding.stream import Stream

__all__ = ["Decoder", "Stream"]
