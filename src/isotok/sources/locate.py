"""From a source, as a user names it, to the file that holds the vocabulary."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from isotok.arguments import check_type, path_name
from isotok.errors import InputError, SourceError, as_source_errors
from isotok.io.presence import exists
from isotok.sources.folder import (
    MORPHEME_MAP,
    NAMED_TEMPLATES,
    SIDE_FILES,
    TOKENIZER_JSON,
    Folder,
    LocalFolder,
    Subfolder,
)
from isotok.sources.gguf_files import first_part, model_files

# In the order in which they win. Only files with these names take on the config beside them: one
# under another name may just lie in the same folder.
USUAL_NAMES = (
    TOKENIZER_JSON,
    "isotok.json",
    "tekken.json",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "vocab.json",
    "vocab.txt",
)
_OTHER_NAMES = (
    "*.model",
    "*.model.v*",
    "*.tiktoken",
    "tekken*.json",
    "*vocab.json",
    "*vocab.txt",
    "encoder.json",
)
# gpt2 is a hub name too, with the same ids, and the hub's files say more about the model.
ENCODING_NAMES = (
    "r50k_base",
    "p50k_base",
    "p50k_edit",
    "cl100k_base",
    "o200k_base",
    "o200k_harmony",
)
_FILE_SUFFIXES = (".json", ".txt", ".model", ".tiktoken", ".bpe", ".gguf")
_PAIRS = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))


class Located(NamedTuple):
    folder: Folder
    # The file's name in `folder`, and where it is on this machine.
    name: str
    path: Path
    whole_folder: bool

    def partner(self) -> Path:
        """The merges of a vocab.json, or the vocab.json of a list of merges."""
        if name := self._partner_name():
            if path := self.folder.find(name):
                return path
            raise SourceError(f"{self.path} is half of a tokenizer; put {name} beside it.")
        raise SourceError(
            f"{self.path} is half of a tokenizer; name the two halves vocab.json and merges.txt "
            "and keep them in one folder."
        )

    def read_names(self) -> list[str]:
        """Every file that a reader may look for. The key of an image is made of these."""
        templates = (self.path.parent / NAMED_TEMPLATES).glob("*.jinja")
        names = [self.name, self._partner_name(), f"{self.name}.json", *SIDE_FILES]
        if exists(self.path.parent / MORPHEME_MAP):
            names.append(TOKENIZER_JSON)
        names += sorted(f"{NAMED_TEMPLATES}/{path.name}" for path in templates)
        return list(dict.fromkeys(filter(None, names)))

    def _partner_name(self) -> str | None:
        halves = (order for pair in _PAIRS for order in (pair, pair[::-1]))
        names = (
            self.name.removesuffix(own) + other for own, other in halves if self.name.endswith(own)
        )
        return next(names, None)


def check_source(source: object, revision: object, pattern: object) -> None:
    if not path_name("source", source, "a name or a path"):
        raise InputError("source is empty; give a hub name, an encoding, a folder or a file.")
    for name, value in (("revision", revision), ("pattern", pattern)):
        check_type(name, value, str | None, "a string")
    if revision is not None and is_encoding(source):
        raise InputError(
            f"{source} is an encoding, and revision applies only to hub names; leave it out."
        )


def is_encoding(source: object) -> bool:
    return source in ENCODING_NAMES


def find_source(
    source: str | os.PathLike[str], revision: str | None, pattern: str | None = None
) -> Located | None:
    """None for an encoding, which has nothing to locate."""
    check_source(source, revision, pattern)
    return None if is_encoding(source) else locate(source, revision)


@as_source_errors()
def locate(
    source: str | os.PathLike[str], revision: str | None, fetched_only: bool = False
) -> Located:
    """With `fetched_only`, a hub repo is just what the hub's cache holds of it."""
    name = os.fspath(source)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises for an unknown user
    if exists(path):
        if revision is not None:
            raise InputError(
                f"{name} is a local path, and revision applies only to hub names; leave it out."
            )
        if path.is_dir():
            return _in_folder(LocalFolder(path))
        if exists(first := path.with_name(first_part(path.name))):
            path = first
        return Located(LocalFolder(path.parent), path.name, path, whole_folder=False)
    if not isinstance(source, str) or _looks_like_path(name):
        raise SourceError(f"There is no file or folder {name}; check the path.")
    if fetched_only:
        from isotok.sources.snapshots import fetched_repo as open_repo
    else:
        from isotok.sources.hub import open_repo  # type: ignore[assignment]

    *repo, inner = name.split("/", 2)
    if len(repo) < 2:
        return _in_folder(open_repo(name, revision))
    return _in_repo(open_repo("/".join(repo), revision), inner)


def _looks_like_path(name: str) -> bool:
    """Such a name is not sent to the hub, where it could only fail more slowly."""
    parts = name.split("/")
    if name.startswith((".", "~")) or "\\" in name or "" in parts or ".." in parts:
        return True
    if Path(name).drive:
        return True
    if len(parts) < 3:
        return name.endswith(_FILE_SUFFIXES)
    return exists(Path(*parts[:2]))


def _in_repo(repo: Folder, inner: str) -> Located:
    if Subfolder(repo, inner).names():
        return _in_folder(Subfolder(repo, inner))
    parent, _, name = first_part(inner).rpartition("/")
    folder = Subfolder(repo, parent) if parent else repo
    if path := folder.find(name):
        return Located(folder, name, path, whole_folder=False)
    raise SourceError(f"{repo} has no file or folder {inner}; check the name.")


def _in_folder(folder: Folder) -> Located:
    for name in USUAL_NAMES:
        if path := folder.find(name):
            return Located(folder, name, path, whole_folder=True)
    own = [name for name in folder.names() if "/" not in name]
    names = [name for name in own if any(fnmatchcase(name, pattern) for pattern in _OTHER_NAMES)]
    names = names or model_files(own)
    if len(names) > 1:
        raise SourceError(f"{folder} holds several tokenizers ({', '.join(names)}); name one file.")
    if names and (path := folder.find(names[0])):
        return Located(folder, names[0], path, whole_folder=True)
    raise SourceError(
        f"{folder} holds no tokenizer: none of tokenizer.json, tekken.json, a .model, .tiktoken "
        "or .gguf file, vocab.json or vocab.txt; name a tokenizer's file, or its folder."
    )
