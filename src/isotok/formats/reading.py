"""From a source, as a user names it, to a `Spec`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from isotok.errors import SourceError
from isotok.formats import tokenizer_json
from isotok.formats.config import Config
from isotok.formats.files import read_json
from isotok.formats.folder import Folder, LocalFolder
from isotok.formats.hub import open_repo
from isotok.spec import Spec


def read(
    source: str | os.PathLike[str],
    *,
    revision: str | None = None,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
) -> Spec:
    """Reads a file, a folder, an encoding name or a hub name."""
    path = Path(source)
    folder: Folder
    name = "tokenizer.json"
    if path.is_file():
        folder, name = LocalFolder(path.parent), path.name
    else:
        folder = LocalFolder(path) if path.is_dir() else open_repo(str(source), revision)
    found = folder.find(name)
    if found is None:
        raise SourceError(f"{source} has no {name}.")
    spec = tokenizer_json.read(read_json(found))
    origin = replace(spec.origin, source=str(source), revision=folder.revision)
    return replace(spec, config=Config(folder).plain(), origin=origin)
