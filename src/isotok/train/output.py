"""The output folder: checked before the work, and written whole or not at all."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from isotok import formats
from isotok.errors import InputError, InputTypeError, SourceError
from isotok.formats import chat_templates
from isotok.formats.config import SPECIAL_TOKENS_MAP
from isotok.formats.folder import MORPHEME_MAP, LocalFolder
from isotok.io.atomic import write_all
from isotok.spec import Spec
from isotok.train.files import PathLike

NEW_TOKENS = "new_tokens.json"
# Left from an earlier tokenizer, these would be read as part of the new one.
_COMPANIONS = (MORPHEME_MAP, NEW_TOKENS, SPECIAL_TOKENS_MAP, "added_tokens.json")


class OutputFolder:
    def __init__(self, path: PathLike, force: bool) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputTypeError(f"The output folder must be a path, not {type(path).__name__}.")
        if path == "":
            raise InputError("The output folder's name is empty; give one.")
        self._path, self._force = Path(os.path.expanduser(path)), force  # noqa: PTH111
        self._check()

    def _check(self) -> None:
        nearest = next(p for p in (self._path, *self._path.parents) if os.path.lexists(p))
        if not nearest.is_dir():
            raise SourceError(f"Cannot write to {self._path}: {nearest} is not a folder.")
        if not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
            raise SourceError(f"Cannot write to {self._path}: {nearest} is not writable.")
        if nearest == self._path and not self._force and any(self._path.iterdir()):
            raise SourceError(
                f"{self._path} holds files; choose another folder, or replace the tokenizer in it "
                "with force=True (--force on the command line)."
            )

    def write(self, spec: Spec, extras: Mapping[str, bytes]) -> None:
        """tokenizer.json comes last, so no folder loads before all its files are there."""
        with tempfile.TemporaryDirectory() as staging:
            saved = {path.name: path.read_bytes() for path in formats.save(spec, staging)}
        files = {**extras, **dict(reversed(saved.items()))}
        self._check()
        write_all({self._path / name: data for name, data in files.items()})
        for name in {*_COMPANIONS} - files.keys():
            (self._path / name).unlink(missing_ok=True)
        for template in chat_templates.paths(LocalFolder(self._path)).values():
            template.unlink()
