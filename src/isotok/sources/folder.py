"""The files of one tokenizer, wherever they are kept."""

from pathlib import Path
from typing import NamedTuple, Protocol

from isotok.errors import as_source_errors
from isotok.io.presence import is_file

TOKENIZER_JSON = "tokenizer.json"
MORPHEME_MAP = "morf_map.json"
CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
MODEL_CONFIG = "config.json"
DEFAULT_TEMPLATE = "chat_template.jinja"
NAMED_TEMPLATES = "additional_chat_templates"
_TOKEN_LISTS = MORPHEME_MAP, SPECIAL_TOKENS_MAP, ADDED_TOKENS
# What readers look for beside a vocabulary. One that is missing here would leave images stale.
SIDE_FILES = *_TOKEN_LISTS, CONFIG, MODEL_CONFIG, DEFAULT_TEMPLATE
# What `extend` and `prune` say of the ids that they made.
ID_FILES = NEW_TOKENS, ID_MAP = "new_tokens.json", "id_map.json"
# Left from an earlier tokenizer, these would be taken for part of the next one.
EARLIER_PARTS = *_TOKEN_LISTS, *ID_FILES


class Folder(Protocol):
    @property
    def revision(self) -> str | None:
        """The commit that the files come from, where there is one."""

    def find(self, name: str) -> Path | None:
        """A local path to the file, or None if the folder has no such file."""

    def names(self) -> list[str]:
        """The names of the folder's files; in a hub repo, those in its subfolders too."""


class LocalFolder(NamedTuple):
    path: Path
    revision: str | None = None

    def __str__(self) -> str:
        return str(self.path)

    def find(self, name: str) -> Path | None:
        path = self.path / name
        # A dangling link counts, so that it is reported rather than passed over.
        return path if path.is_symlink() or is_file(path) else None

    def names(self) -> list[str]:
        with as_source_errors():
            return sorted(path.name for path in self.path.iterdir() if not path.is_dir())


class Subfolder(NamedTuple):
    parent: Folder
    name: str

    def __str__(self) -> str:
        return f"{self.parent}/{self.name}"

    @property
    def revision(self) -> str | None:
        return self.parent.revision

    def find(self, name: str) -> Path | None:
        return self.parent.find(f"{self.name}/{name}")

    def names(self) -> list[str]:
        prefix = f"{self.name}/"
        return [
            name.removeprefix(prefix) for name in self.parent.names() if name.startswith(prefix)
        ]
