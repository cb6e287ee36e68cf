"""The chat templates that transformers keeps in files of their own."""

from pathlib import Path

from isotok.io.files import read_text
from isotok.sources.folder import DEFAULT_TEMPLATE, NAMED_TEMPLATES, Folder, LocalFolder, Subfolder

_SUFFIX = ".jinja"


def paths(folder: Folder) -> dict[str, Path]:
    """Each template's file, by the template's name."""
    if not isinstance(folder, LocalFolder):
        named = Subfolder(folder, NAMED_TEMPLATES).names()
    else:
        named = [path.name for path in (folder.path / NAMED_TEMPLATES).glob("*")]
    files = {"default": DEFAULT_TEMPLATE} | {
        name.removesuffix(_SUFFIX): f"{NAMED_TEMPLATES}/{name}"
        for name in sorted(named)
        # macOS leaves such a twin beside each file on a foreign disk.
        if name.endswith(_SUFFIX) and not name.startswith("._")
    }
    return {name: path for name, file in files.items() if (path := folder.find(file))}


def read(folder: Folder) -> dict[str, str]:
    """The sources by name. They replace all that the config's `chat_template` holds."""
    return {name: read_text(path).replace("\r\n", "\n") for name, path in paths(folder).items()}
