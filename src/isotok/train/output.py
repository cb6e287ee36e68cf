"""The output folder: checked before the work, and written whole or not at all."""

from collections.abc import Mapping

from isotok.corpus.sources import StrPath
from isotok.formats import own_json
from isotok.formats.config import chat_templates
from isotok.formats.writing import output_path, saved_files
from isotok.io.atomic import is_staging, write_all
from isotok.io.folders import check_output
from isotok.sources.folder import (
    EARLIER_PARTS,
    TOKENIZER_JSON,
    LocalFolder,
)
from isotok.spec import Origin, Spec


class OutputFolder:
    def __init__(self, path: StrPath, force: bool) -> None:
        self._path, self._force = output_path(path), force
        self._check()

    def _check(self) -> None:
        check_output(self._path, self._force, "tokenizer", is_staging)

    def origin(self) -> Origin:
        """Of a tokenizer that is written here."""
        main = self._path.absolute() / TOKENIZER_JSON
        return Origin(str(self._path), TOKENIZER_JSON, (str(main),))

    def write(self, spec: Spec, extras: Mapping[str, bytes]) -> None:
        """The main file comes last, so no new folder loads before all its files are there."""
        files = {self._path / name: data for name, data in extras.items()}
        files |= saved_files(spec, self._path)
        self._check()
        write_all(files)
        earlier = {
            *(self._path / name for name in (TOKENIZER_JSON, own_json.NAME, *EARLIER_PARTS)),
            *chat_templates.paths(LocalFolder(self._path)).values(),
            *filter(is_staging, self._path.iterdir()),
        }
        for path in earlier - files.keys():
            path.unlink(missing_ok=True)
