"""From ids back to text, at once or as a stream."""

from isotok.decoding.decoder import Decoder as Decoder
from isotok.decoding.stream import Stream as Stream
