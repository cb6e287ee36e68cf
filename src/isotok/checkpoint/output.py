"""The folder that a model is written to: checked before the work, and whole or absent after it."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from isotok.errors import SourceError, unwritable
from isotok.formats.writing import output_path
from isotok.io.atomic import is_staging, move_all, sync
from isotok.io.folders import check_output
from isotok.sources.folder import ID_FILES, MODEL_CONFIG, NAMED_TEMPLATES, SIDE_FILES
from isotok.sources.locate import USUAL_NAMES

# Entries whose names start so are isotok's own work in progress, and no part of a model.
WORK_PREFIX = ".isotok"

# Left from an earlier model, these would be loaded with the new one or in its place.
_EARLIER_FILES = (
    *(MODEL_CONFIG, "generation_config.json", "modules.json", "adapter_config.json"),
    *("model*.safetensors", "model.safetensors.index.json", "pytorch_model*.bin*"),
    *(*USUAL_NAMES, *SIDE_FILES, *ID_FILES, "merges.txt"),
    *("chat_template.json", f"{NAMED_TEMPLATES}/*.jinja", "*processor_config.json"),
    *("sentence_bert_config.json", "config_sentence_transformers.json"),
)


class ModelOutput:
    def __init__(self, path: str | os.PathLike[str], force: bool, sources: Iterable[Path]) -> None:
        """`sources` are files that must stay as they are."""
        self.path, self._force = output_path(path), force
        check_apart(self.path, sources)
        self._check()

    def _check(self) -> None:
        check_output(self.path, self._force, "model", _is_work)

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder, whose files become the output if the block ends well."""
        self._check()
        # A folder that is there may be a mount or the working directory, so it is never replaced.
        is_new = not self.path.exists()
        parent = self.path.parent if is_new else self.path
        prefix = f"{WORK_PREFIX}-writing-{self.path.name[:50]}-"
        staged = parent / f"{prefix}{os.urandom(8).hex()}"
        try:
            for killed in parent.glob(glob.escape(prefix) + "[0-9a-f]" * 16):
                shutil.rmtree(killed, ignore_errors=True)
            staged.mkdir(parents=True)
            yield staged
            files = sorted(filter(Path.is_file, staged.rglob("*")))
            sync(files)
            if is_new:
                staged.rename(self.path)
            else:
                self._replace(staged, files)
        except OSError as error:
            if isinstance(error, SourceError):
                raise
            raise unwritable(self.path, error.strerror) from error
        finally:
            with suppress(OSError):
                shutil.rmtree(staged)

    def _replace(self, staged: Path, files: list[Path]) -> None:
        """config.json goes first and comes last, so no mix of two models ever loads."""
        for pattern in _EARLIER_FILES:
            for path in self.path.glob(pattern):
                path.unlink()
        files.sort(key=lambda path: path == staged / MODEL_CONFIG)
        moves = {self.path / path.relative_to(staged): path for path in files}
        for target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
        move_all(moves, synced=False)


def check_apart(out: Path, sources: Iterable[Path]) -> None:
    for source in sources if out.is_dir() else ():
        if any(out.samefile(path.parent) for path in (source, source.resolve())):
            raise SourceError(
                f"{out} holds {source.name} of the source, which isotok never changes; choose "
                "another folder."
            )


def _is_work(path: Path) -> bool:
    return is_staging(path) or path.name.startswith(WORK_PREFIX)
