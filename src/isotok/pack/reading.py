"""The documents of a finished pack."""

import os
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from isotok.arguments import integer
from isotok.encoding import row_index
from isotok.errors import FormatError, InputError, SourceError, as_source_errors
from isotok.io import uris
from isotok.io.presence import is_file
from isotok.pack import manifest, shards
from isotok.pack.layouts import IDS, MASK
from isotok.pack.manifest import Manifest, Shard, StoredFile
from isotok.pack.shards import OpenShard
from isotok.pack.windows import Windows

# Each open shard maps up to three files, and Linux allows a process 65,530 mappings.
_MOST_OPEN = 8192
# Well above any model's context.
_LONGEST_WINDOW = 1 << 26


class Pack:
    """`pack[i]` is the ids of document `i`. It can be pickled, for a data loader's workers."""

    @as_source_errors()
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(uris.checked_name("folder", folder)).resolve()
        found = manifest.load(str(self.folder / manifest.NAME))
        if found is None:
            raise SourceError(
                f"{uris.without_secrets(str(folder))} has no {manifest.NAME}; name a local folder "
                "that holds a pack. An unfinished one needs its command run again."
            )
        self.manifest: Manifest = found
        self._shards = [shard for shard in self.manifest["shards"] if shard["documents"]]
        self._firsts = [0, *accumulate(shard["documents"] for shard in self._shards)]
        self._first_ids = [0, *accumulate(shard["tokens"] for shard in self._shards)]
        self._is_chat = "chat" in found["settings"]
        opener = shards.opener(found["format"], found["dtype"])
        self._open = lru_cache(_MOST_OPEN)(partial(_open_shard, opener, self.folder, self._shards))
        for file in self._files():
            path = self.folder / file["name"]
            if not is_file(path) or path.stat().st_size != file["bytes"]:
                raise self._damage(file)

    def __reduce__(self) -> tuple[type["Pack"], tuple[Path]]:
        return Pack, (self.folder,)

    def __repr__(self) -> str:
        return f"<Pack of {len(self)} documents, {self.manifest['tokens']} ids>"

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, index: SupportsIndex) -> NDArray[Any]:
        return self._document(IDS, index)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return map(self.__getitem__, range(len(self)))

    def mask(self, index: SupportsIndex) -> NDArray[np.bool_]:
        """Which ids of a document have a label: in a chat the assistant's, in a text all."""
        if self._is_chat:
            return self._document(MASK, index).view(bool)
        return np.ones(len(self[index]), bool)

    def windows(self, length: int) -> Windows:
        """The pack as examples of `length` ids for a causal model, each with a label to learn."""
        length = integer("a window's length", length, least=2)
        if length > _LONGEST_WINDOW:
            raise InputError(f"a window holds at most {_LONGEST_WINDOW:,} ids, not {length:,}.")
        ends = None
        if self._is_chat:
            lengths = [self._open(shard).lengths() for shard in range(len(self._shards))]
            ends = np.concatenate(lengths).cumsum(dtype=np.int64)
        return Windows(self._span, self._first_ids[-1], length, ends)

    @as_source_errors()
    def verify(self) -> None:
        """Read every shard, and raise unless it has the manifest's checksum."""
        for file in self._files():
            if not manifest.is_intact(str(self.folder), file):
                raise self._damage(file)

    def _document(self, column: int, index: SupportsIndex) -> NDArray[Any]:
        number = row_index(index, self._firsts[-1], "document", "pack")
        shard = bisect_right(self._firsts, number) - 1
        return self._open(shard).document(column, number - self._firsts[shard])

    def _span(self, column: int, start: int, end: int) -> NDArray[Any]:
        def read(shard: int, first: int, reach: int) -> NDArray[Any]:
            return self._open(shard).span(column, first, reach)

        return shards.joined(self._first_ids, start, end, read)

    def _files(self) -> Iterator[StoredFile]:
        return (file for shard in self._shards for file in shard["files"])

    def _damage(self, file: StoredFile) -> FormatError:
        return FormatError(
            f"{self.folder / file['name']} is missing or damaged; the command that made the pack "
            "writes it again."
        )


@as_source_errors()
def _open_shard(
    opener: Callable[[list[Path]], OpenShard], folder: Path, listed: list[Shard], number: int
) -> OpenShard:
    return opener([folder / file["name"] for file in listed[number]["files"]])
