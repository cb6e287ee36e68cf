"""What a corpus consists of: files and iterables, and parts of the files."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple

from isotok.errors import InputTypeError

InputFormat = Literal["text", "jsonl", "parquet", "csv", "tsv"]
StrPath = str | os.PathLike[str]
Record = Mapping[str, Any]

DEFAULT_FIELD = "text"
STANDARD_INPUT = "-"


@dataclass(frozen=True, eq=False)
class Texts:
    """Documents from Python: strings, or records that hold one. A bare string names a file."""

    documents: Iterable[str | Record]
    _: KW_ONLY
    name: str = "the texts"
    language: str | None = None

    def __post_init__(self) -> None:
        given: object = self.documents
        if isinstance(given, str | bytes | Mapping) or not (
            isinstance(given, Iterable) or hasattr(type(given), "__getitem__")
        ):
            raise InputTypeError(
                f"Texts takes an iterable of documents, not {type(given).__name__}; "
                "put a single one in a list."
            )
        if not (isinstance(self.name, str) and isinstance(self.language, str | None)):
            raise InputTypeError("the name and the language of Texts must each be a str.")


Inputs = StrPath | Texts | Iterable[StrPath | Texts] | Iterable[Record] | Iterable[list[Any]]


@dataclass(frozen=True, eq=False)
class Source:
    """One file or iterable of a corpus."""

    # As the user would know it, without secrets. `location` holds in any working directory.
    name: str
    location: str
    language: str
    # As given; see `column`.
    field: str | None
    # None for a pipe whose content must tell, which `records.identified` looks at.
    format: InputFormat | Literal["texts"] | None
    # Stored bytes. None for a pipe or an iterable.
    size: int | None = None
    modified: int | None = None
    is_compressed: bool = False
    documents: Iterable[str | Record] | None = None
    # Whether its records are conversations.
    is_chat: bool = False
    # Where given, its file is read in blocks of no more than this.
    block_bytes: int | None = None
    # All of the content of a pipe that has been looked at.
    blocks: Iterator[tuple[bytes, int]] | None = None

    @property
    def column(self) -> str:
        """The field or column that holds the text, or the messages."""
        if self.field is None:
            return "messages" if self.is_chat else DEFAULT_FIELD
        return self.field

    @property
    def is_rereadable(self) -> bool:
        if self.documents is None:
            return self.size is not None
        return not isinstance(self.documents, Iterator)


class Part(NamedTuple):
    """A source, the JSONL lines that begin in a range of its bytes, or a range of row groups."""

    source: Source
    size: int
    start: int = 0
    end: int | None = None
    # About the most of a Parquet part that must be read in one go.
    page_bytes: int = 0
