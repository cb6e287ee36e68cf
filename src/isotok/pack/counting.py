"""How many tokens a corpus has, read just as for packing."""

from collections.abc import Iterator
from typing import NamedTuple

from isotok import corpus
from isotok.corpus import InputFormat, Inputs, Source
from isotok.corpus.chunks import unreadable
from isotok.corpus.records import identified
from isotok.pack.encoding import Encoder, Wrapping, check_tokenizer, template_wrapping
from isotok.pack.local import pack_threads
from isotok.tokenizer import Tokenizer


class FileCount(NamedTuple):
    name: str
    format: str
    documents: int
    tokens: int
    chars: int
    skipped: int


def count(
    tokenizer: Tokenizer,
    inputs: Inputs,
    *,
    field: str | None = None,
    input_format: InputFormat | None = None,
    add_special_tokens: bool = False,
    parse_special: bool = False,
    skip_bad: bool = False,
    threads: int | None = None,
) -> Iterator[FileCount]:
    """One result for each file or iterable of the inputs. `-` is standard input."""
    check_tokenizer(tokenizer)
    wrapping = template_wrapping(tokenizer) if add_special_tokens else Wrapping()
    usable = pack_threads(threads)
    return (
        _count(
            Encoder(tokenizer, wrapping, parse_special, lambda: usable),
            identified(source),
            skip_bad,
        )
        for source in corpus.find(inputs, field=field, input_format=input_format)
    )


def _count(encoder: Encoder, source: Source, skip_bad: bool) -> FileCount:
    first_bad = None
    documents = tokens = chars = skipped = 0
    # What the open document has had so far, which counts only once it ends well.
    open_tokens = open_chars = 0
    for encoded in encoder.encode(corpus.read(source)):
        first_bad = first_bad or next(iter(encoded.bad), None)
        if first_bad and not skip_bad:
            raise first_bad.error(source)
        if encoded.drops_open:
            open_tokens = open_chars = 0
        ended = len(encoded.ends)
        end = int(encoded.ends[-1]) if ended else 0
        if ended:
            tokens += open_tokens + end
            chars += open_chars + sum(map(len, encoded.texts[:ended]))
            open_tokens = open_chars = 0
        open_tokens += len(encoded.ids) - end
        open_chars += sum(map(len, encoded.texts[ended:]))
        documents += ended
        skipped += len(encoded.bad)
    if first_bad and not documents:
        raise unreadable(source, first_bad.reason)
    return FileCount(source.name, str(source.format), documents, tokens, chars, skipped)
