"""Documents from Python, kept as JSONL while they are packed.

A file can be divided among workers, and read again to see which shards are there already.
"""

import json
from dataclasses import replace

from isotok.corpus import BadRecord, Source
from isotok.corpus.records import documents
from isotok.io import storage
from isotok.pack.output import Output


def as_file(source: Source, number: int, output: Output) -> Source:
    if source.documents is None:
        return source
    with output.scratch() as folder:
        # A lone surrogate becomes its JSON escape.
        with (folder / "texts").open("w", encoding="utf-8", errors="backslashreplace") as file:
            for document in documents(source):
                file.write(json.dumps(_record(document, source), ensure_ascii=False) + "\n")
        location = output.keep(folder / "texts", f"texts-{number}")
    status = storage.status(location)
    assert status is not None
    return replace(
        source, location=location, size=status.size, modified=status.modified, documents=None
    )


def _record(document: str | BadRecord, source: Source) -> object:
    """A bad item stays a bad line, so that the items keep their numbers."""
    if isinstance(document, BadRecord):
        return {} if document.lacks_field else {source.column: None}
    return {source.column: document}
