"""Documents from Python, kept in a file while they are packed: a line of JSON for each item.

A file can be divided among workers, and read again to see which shards are there already.
"""

import json
from dataclasses import replace

from isotok.corpus import Source
from isotok.corpus.records import documents
from isotok.io import storage
from isotok.pack.output import Output


def as_file(source: Source, number: int, output: Output) -> Source:
    if source.documents is None:
        return source
    with output.scratch() as folder:
        # A bad item is saved as its BadRecord, whose reason may quote a lone surrogate.
        with (folder / "texts").open("w", encoding="utf-8", errors="backslashreplace") as file:
            for document in documents(source):
                file.write(json.dumps(document, ensure_ascii=False) + "\n")
        location = output.keep(folder / "texts", f"texts-{number}")
    status = storage.status(location)
    assert status is not None
    return replace(
        source, location=location, size=status.size, modified=status.modified, documents=None
    )
