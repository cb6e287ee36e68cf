"""The folder that a pack is written to, and what it remembers of an unfinished run."""

import json
import os
import re
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import cast

from isotok.errors import FormatError, InputError, SourceError
from isotok.io import storage, uris
from isotok.pack import manifest
from isotok.pack.layouts import LAYOUTS
from isotok.pack.manifest import Manifest, Recipe, Shard

_WORK, _SCRATCH, _RECIPE = ".unfinished", ".unfinished/scratch", ".unfinished/recipe.json"
_LOCK = ".isotok.lock"
_PREFIX = "isotok-"
_RECEIPT = re.compile(r"\d+\.json")


class Output:
    def __init__(self, folder: str) -> None:
        self.name = uris.without_secrets(folder)
        self.location = uris.absolute(folder)
        self._work = uris.join(self.location, _WORK)
        self._scratch = uris.join(self.location, _SCRATCH)
        self._recipe = uris.join(self.location, _RECIPE)
        self._manifest = uris.join(self.location, manifest.NAME)

    @contextmanager
    def claimed(self) -> Iterator[Manifest | Recipe | None]:
        """Yields the manifest or recipe of the shards that the folder holds already, if any."""
        storage.make_folder(self.location)
        with nullcontext() if uris.is_uri(self.location) else self._locked():
            self._check_work_is_ours()
            earlier = manifest.load(self._manifest)
            if earlier is None and self._has_files():
                earlier = manifest.load(self._recipe)
                if earlier is None:
                    raise InputError(f"{self.name} holds other files; choose an empty folder.")
            try:
                self._tidy()
                storage.make_folder(self._scratch)
                yield earlier
            finally:
                with suppress(OSError):
                    self._tidy()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        path = Path(self.location, _LOCK)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(path, timeout=0))
            except Timeout:
                raise InputError(f"another run is writing {self.name}; let it end.") from None
            except (OSError, NotImplementedError):
                # Some network file systems have no locks. Two runs would write the same bytes.
                pass
            # Windows deletes no open file, so there filelock does it as it lets go.
            if sys.platform != "win32":
                stack.callback(path.unlink, missing_ok=True)
            yield

    def _check_work_is_ours(self) -> None:
        """Before its recipe is written, a run has made nothing but scratch files."""
        if not (status := storage.status(self._work)):
            return
        if status.is_folder:
            with suppress(FormatError):
                if manifest.load(self._recipe):
                    return
            paths = storage.files_under(self._work, hidden=True)
            if all(path.startswith(f"scratch/{_PREFIX}") for path in paths):
                return
        raise InputError(
            f"{self.name} holds a .unfinished that is not isotok's; move it, or choose another "
            "folder."
        )

    def _has_files(self) -> bool:
        return any(storage.files_under(self.location))

    def _tidy(self) -> None:
        """Keep only what helps the next run, and whatever isotok did not put there."""
        storage.remove(self._scratch)
        if not storage.status(self._work) or (
            self._has_files() and not storage.status(self._manifest)
        ):
            return
        for path in filter(_RECEIPT.fullmatch, list(storage.files_under(self._work))):
            storage.remove(uris.join(self._work, path))
        storage.remove(self._recipe)
        if not any(storage.files_under(self._work, hidden=True)):
            storage.remove(self._work)

    def begin(self, recipe: Recipe, inherited: list[Shard | None]) -> None:
        self._write(_RECIPE, {**recipe, "shards": inherited})

    def reopen(self) -> None:
        """A finished pack is about to change, and must not be read until it is whole again."""
        storage.remove(self._manifest)

    def finish(self, result: Manifest) -> Manifest:
        """A manifest that still holds is left as it is."""
        stored = manifest.load(self._manifest)
        if stored and manifest.describes_the_same(stored, result):
            return cast(Manifest, stored)
        self.reopen()
        wanted = {file["name"] for shard in result["shards"] for file in shard["files"]}
        for path in list(storage.files_under(self.location)):
            # A mended corpus may make fewer shards.
            found = re.fullmatch(r"\d{5,}(\..+)", path)
            if found and found[1] in LAYOUTS[result["format"]].suffixes and path not in wanted:
                storage.remove(uris.join(self.location, path))
        self._write(manifest.NAME, result)
        return result

    def refusal(self, difference: str) -> InputError:
        return InputError(
            f"{self.name} was packed {difference}; choose another folder, or delete this one to "
            "start again."
        )

    def path_to(self, location: str) -> str:
        """The same for a file however it was spelled, and after it has moved with the pack."""
        if uris.is_uri(location) or uris.is_uri(self.location):
            return uris.without_secrets(location)
        # On Windows no path leads from one drive to another.
        with suppress(ValueError):
            location = os.path.relpath(location, self.location)
        return uris.as_local(location)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A local folder whose files `publish` and `keep` can take."""
        if storage.status(self._scratch) is None:
            raise SourceError(
                f"a worker cannot see {self.name}; on a cluster, give paths that all nodes share."
            )
        parent = None if uris.is_uri(self.location) else self._scratch
        with tempfile.TemporaryDirectory("", _PREFIX, parent, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def publish(self, local: Path, name: str, *, synced: bool = False) -> None:
        """`name` starts at the pack's folder. Shards have checksums, so need not await the disk."""
        staging = uris.join(self._scratch, _PREFIX + uuid.uuid4().hex)
        storage.publish(local, uris.join(self.location, name), staging, synced=synced)

    def keep(self, local: Path, name: str) -> str:
        """Put a file where every worker can read it until the run ends."""
        self.publish(local, f"{_SCRATCH}/{_PREFIX}{name}")
        return uris.join(self._scratch, _PREFIX + name)

    def record(self, unit: int, shard: Shard) -> None:
        self._write(f"{_WORK}/{unit}.json", shard)

    def receipt(self, unit: int) -> Shard | None:
        # A power cut can leave a receipt empty. The shard is then made again.
        with suppress(ValueError):
            content = storage.read(uris.join(self._work, f"{unit}.json"))
            return cast(Shard, json.loads(content or b""))
        return None

    def _write(self, name: str, value: object) -> None:
        with self.scratch() as folder:
            (folder / "json").write_bytes(manifest.dumps(value))
            self.publish(folder / "json", name, synced=name in (_RECIPE, manifest.NAME))
