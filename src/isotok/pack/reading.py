"""The documents of a finished pack."""

import operator
import os
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, SupportsIndex

from numpy.typing import NDArray

from isotok.errors import FormatError, SourceError, as_source_errors
from isotok.pack import manifest
from isotok.pack.layouts import LAYOUTS, Lookup
from isotok.pack.manifest import Manifest, StoredFile

# Each open shard holds file descriptors, of which a process may have as few as 256.
_MOST_OPEN = 64


class Pack:
    """`pack[i]` is the ids of document `i`. It can be pickled, for a data loader's workers."""

    @as_source_errors()
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).resolve()
        found = manifest.load(str(self.folder / manifest.NAME))
        if found is None:
            raise SourceError(
                f"{folder} has no {manifest.NAME}; it is not a local folder that holds a pack, or "
                "the command that writes it must be run again to finish."
            )
        self.manifest: Manifest = found
        self._shards = [shard for shard in self.manifest["shards"] if shard["documents"]]
        self._firsts = [0, *accumulate(shard["documents"] for shard in self._shards)]
        self._lookups: dict[int, Lookup] = {}
        for file in self._files():
            path = self.folder / file["name"]
            if not path.is_file() or path.stat().st_size != file["bytes"]:
                raise self._damage(file)

    def __reduce__(self) -> tuple[type["Pack"], tuple[Path]]:
        return Pack, (self.folder,)

    def __repr__(self) -> str:
        return f"<Pack of {len(self)} documents, {self.manifest['tokens']} ids>"

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, index: SupportsIndex) -> NDArray[Any]:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"the pack has {len(self):,} documents, so none at {index}.")
        position = operator.index(index) % len(self)
        shard = bisect_right(self._firsts, position) - 1
        return self._lookup(shard)(position - self._firsts[shard])

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return map(self.__getitem__, range(len(self)))

    @as_source_errors()
    def verify(self) -> None:
        """Read every shard, and raise unless it has the manifest's checksum."""
        for file in self._files():
            if not manifest.is_intact(str(self.folder), file):
                raise self._damage(file)

    def _lookup(self, shard: int) -> Lookup:
        lookup = self._lookups.get(shard)
        if lookup is None:
            for oldest in list(self._lookups)[: 1 - _MOST_OPEN]:
                self._lookups.pop(oldest, None)
            paths = [self.folder / file["name"] for file in self._shards[shard]["files"]]
            lookup = self._lookups[shard] = LAYOUTS[self.manifest["format"]].open(paths)
        return lookup

    def _files(self) -> Iterator[StoredFile]:
        return (file for shard in self._shards for file in shard["files"])

    def _damage(self, file: StoredFile) -> FormatError:
        return FormatError(
            f"{self.folder / file['name']} is missing or damaged; the command that made the pack "
            "writes it again."
        )
