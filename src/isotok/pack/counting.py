"""How many tokens a corpus has, read just as for packing."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from isotok.errors import as_source_errors
from isotok.pack.bad_records import bad_record_error, describe_bad
from isotok.pack.encoding import Encoder, Wrapping, check_tokenizer, template_wrapping
from isotok.pack.inputs import InputFile, InputFormat, Part, StrPath, find_files
from isotok.pack.local import pack_threads
from isotok.pack.readers import read_part
from isotok.tokenizer import Tokenizer


class FileCount(NamedTuple):
    name: str
    format: InputFormat
    documents: int
    tokens: int
    chars: int
    skipped: int


def count(
    tokenizer: Tokenizer,
    inputs: StrPath | Iterable[StrPath],
    *,
    field: str = "text",
    input_format: InputFormat | None = None,
    add_special_tokens: bool = False,
    parse_special: bool = False,
    skip_bad: bool = False,
    threads: int | None = None,
) -> Iterator[FileCount]:
    """One result for each file of the inputs. `-` is standard input."""
    check_tokenizer(tokenizer)
    wrapping = template_wrapping(tokenizer) if add_special_tokens else Wrapping()
    usable = pack_threads(threads)
    return (
        _count_file(
            Encoder(tokenizer, wrapping, parse_special, lambda: usable), file, field, skip_bad
        )
        for file in find_files(inputs, input_format)
    )


@as_source_errors()
def _count_file(encoder: Encoder, file: InputFile, field: str, skip_bad: bool) -> FileCount:
    documents = tokens = chars = skipped = 0
    # What the open document has had so far, which counts only once it ends well.
    open_tokens = open_chars = 0
    for encoded in encoder.encode(read_part(Part(file, 0), field, lambda content: None)):
        if encoded.bad and not skip_bad:
            raise bad_record_error(describe_bad(file, *encoded.bad[0]), file.format == "parquet")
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
    return FileCount(file.name, file.format, documents, tokens, chars, skipped)
