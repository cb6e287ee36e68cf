"""The documents of a finished pack."""

import operator
import os
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any, SupportsIndex

from numpy.typing import NDArray

from isotok.errors import FormatError, InputTypeError, SourceError, as_source_errors
from isotok.io import uris
from isotok.pack import manifest
from isotok.pack.layouts import LAYOUTS, Format, Lookup
from isotok.pack.manifest import Manifest, Shard, StoredFile

# Each open shard holds file descriptors, of which a process may have as few as 256.
_MOST_OPEN = 64


class Pack:
    """`pack[i]` is the ids of document `i`. It can be pickled, for a data loader's workers."""

    @as_source_errors()
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(uris.folder_name(folder)).resolve()
        found = manifest.load(str(self.folder / manifest.NAME))
        if found is None:
            raise SourceError(
                f"{uris.without_secrets(str(folder))} has no {manifest.NAME}; name a local folder "
                "that holds a pack. An unfinished one needs its command run again."
            )
        self.manifest: Manifest = found
        self._shards = [shard for shard in self.manifest["shards"] if shard["documents"]]
        self._firsts = [0, *accumulate(shard["documents"] for shard in self._shards)]
        opener = partial(_open_shard, self.folder, found["format"], self._shards)
        self._lookup = lru_cache(_MOST_OPEN)(opener)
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
        try:
            position = range(len(self))[operator.index(index)]
        except TypeError:
            raise InputTypeError(f"a pack's index is one integer, not {index!r}.") from None
        except IndexError:
            raise IndexError(f"the pack has {len(self):,} documents, so none at {index}.") from None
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

    def _files(self) -> Iterator[StoredFile]:
        return (file for shard in self._shards for file in shard["files"])

    def _damage(self, file: StoredFile) -> FormatError:
        return FormatError(
            f"{self.folder / file['name']} is missing or damaged; the command that made the pack "
            "writes it again."
        )


@as_source_errors()
def _open_shard(folder: Path, layout: Format, shards: list[Shard], number: int) -> Lookup:
    return LAYOUTS[layout].open([folder / file["name"] for file in shards[number]["files"]])
