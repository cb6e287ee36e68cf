"""Documents from Python, kept in a file while they are packed: a line of JSON for each item.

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
        with (folder / "texts").open("wb") as file:
            for item in documents(source):
                file.write((item if isinstance(item, bytes) else _json(item)) + b"\n")
        location = output.keep(folder / "texts", f"texts-{number}")
    status = storage.status(location)
    assert status is not None
    return replace(
        source, location=location, size=status.size, modified=status.modified, documents=None
    )


def _json(item: str | BadRecord) -> bytes:
    """The reason of a bad item may quote a lone surrogate, which becomes its JSON escape."""
    return json.dumps(item, ensure_ascii=False).encode(errors="backslashreplace")
