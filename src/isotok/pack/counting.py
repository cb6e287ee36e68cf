"""How many tokens a corpus has, read just as for packing."""

from collections.abc import Iterator
from typing import NamedTuple

from isotok import corpus
from isotok.arguments import switch
from isotok.corpus import InputFormat, Inputs, Source
from isotok.corpus.records import identified, screened
from isotok.pack.encoding import Encoder, ids_around, resolved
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
    around, usable = ids_around(tokenizer, add_special_tokens), pack_threads(threads)
    encoder = Encoder(tokenizer, *around, switch("parse_special", parse_special))
    skip_bad = switch("skip_bad", skip_bad)
    sources = corpus.find(inputs, field=field, input_format=input_format)
    return (_count(encoder, identified(source), skip_bad, usable) for source in sources)


def _count(encoder: Encoder, source: Source, skip_bad: bool, threads: int) -> FileCount:
    documents = skipped = 0
    # So far, and up to the end of the last document: an open one may yet turn out bad.
    tokens = chars = ended_tokens = ended_chars = 0
    for step in encoder.encode(screened(source, skip_bad)):
        encoded = resolved(step, threads)
        if encoded.drops_open:
            tokens, chars = ended_tokens, ended_chars
        if ended := len(encoded.ends):
            ended_tokens = tokens + int(encoded.ends[-1])
            ended_chars = chars + sum(map(len, encoded.texts[:ended]))
        tokens += len(encoded.ids)
        chars += sum(map(len, encoded.texts))
        documents += ended
        skipped += len(encoded.bad)
    return FileCount(source.name, str(source.format), documents, tokens, chars, skipped)
