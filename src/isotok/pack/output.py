"""The folder that a pack is written to, and what it remembers of an unfinished run."""

import fcntl
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from isotok.errors import InputError, SourceError
from isotok.pack import manifest, storage
from isotok.pack.manifest import Manifest, Recipe, Shard

_WAY_OUT = "choose another folder, or delete this one to start again"


class Output:
    def __init__(self, folder: str) -> None:
        self.name = storage.without_secrets(folder)
        self.location = storage.absolute(folder)
        self._work = storage.join(self.location, ".unfinished")
        self._scratch = storage.join(self._work, "scratch")
        self._recipe = storage.join(self._work, "recipe.json")
        self._manifest = storage.join(self.location, manifest.NAME)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Make the folder and, if it is local, keep a second run out of it."""
        storage.make_folder(self.location)
        if storage.is_uri(self.location):
            yield
            return
        descriptor = os.open(self.location, os.O_RDONLY)
        try:
            # Some network file systems have no locks. Two runs would write the same bytes anyway.
            with suppress(OSError):
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise InputError(f"another run is writing {self.name}; let it end.") from None
            yield
        finally:
            os.close(descriptor)

    def begin(self, recipe: Recipe, units: int) -> list[Shard | None]:
        """What earlier runs have finished of each unit. Refuses what another recipe has left."""
        finished = manifest.load(self._manifest)
        if finished or any(storage.files_under(self.location)):
            earlier = finished or manifest.load(self._recipe)
            if earlier is None:
                raise InputError(f"{self.name} holds other files; choose an empty folder.")
            if difference := _difference(earlier, recipe):
                raise self.refusal(difference)
        else:
            self._remove(self._work)
        self._remove(self._scratch)
        storage.make_folder(self._scratch)
        self._write(self._recipe, recipe)
        return finished["shards"] if finished else [self._receipt(unit) for unit in range(units)]

    def finish(self, result: Manifest) -> None:
        self._write(self._manifest, result)
        self._remove(self._work)

    def tidy(self) -> None:
        """After a failure, keep only what helps the next run."""
        resumable = any(storage.files_under(self.location)) and not storage.status(self._manifest)
        self._remove(self._scratch if resumable else self._work)

    def refusal(self, difference: str) -> InputError:
        return InputError(f"{self.name} was packed {difference}; {_WAY_OUT}.")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A local folder whose files `publish` can take."""
        if storage.status(self._scratch) is None:
            raise SourceError(
                f"a worker cannot see {self.name}; on a cluster, give paths that all nodes share."
            )
        parent = None if storage.is_uri(self.location) else self._scratch
        with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def publish(self, local: Path, name: str) -> None:
        storage.publish(local, storage.join(self.location, name), self._scratch)

    def record(self, unit: int, shard: Shard) -> None:
        self._write(storage.join(self._work, f"{unit}.json"), shard)

    def _receipt(self, unit: int) -> Shard | None:
        # A power cut can leave a file empty. The shard is then made again.
        with suppress(ValueError):
            content = storage.read(storage.join(self._work, f"{unit}.json"))
            return cast(Shard, json.loads(content or b""))
        return None

    def _write(self, name: str, value: object) -> None:
        with self.scratch() as folder:
            (folder / "json").write_bytes(manifest.dumps(value))
            storage.publish(folder / "json", name, self._scratch)

    def _remove(self, folder: str) -> None:
        if storage.status(folder):
            storage.remove_folder(folder)


def _difference(earlier: Any, now: Any) -> str | None:
    if earlier["tokenizer"]["hash"] != now["tokenizer"]["hash"]:
        return f"with another tokenizer ({earlier['tokenizer']['source']})"
    old, new = ({"format": recipe["format"], **recipe["settings"]} for recipe in (earlier, now))
    for key, value in new.items():
        if old.get(key) != value:
            return f"with {key} {old.get(key)!r}, not {value!r}"
    if len(earlier["inputs"]) != len(now["inputs"]):
        return f"from other inputs ({len(earlier['inputs']):,} files, now {len(now['inputs']):,})"
    times = earlier.get("modified", now["modified"])
    for index, (old, new) in enumerate(zip(earlier["inputs"], now["inputs"], strict=True)):
        if (old["name"], old["format"]) != (new["name"], new["format"]):
            return f"from {old['name']} as {old['format']}, not {new['name']} as {new['format']}"
        if old != new or times[index] != now["modified"][index]:
            return f"from {new['name']}, which has changed since"
    return None
