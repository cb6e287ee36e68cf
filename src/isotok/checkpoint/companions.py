"""The files beside a model's weights and tokenizer that stay true when its vocabulary changes.

Only known kinds carry over. Any other may be a copy of the old weights or the old vocabulary.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import partial
from operator import concat
from pathlib import Path, PurePosixPath
from typing import Any

from isotok.errors import FormatError, UnsupportedError, brief
from isotok.io.files import Fields, not_json, read_settings, read_text
from isotok.sources.folder import (
    DEFAULT_TEMPLATE,
    MODEL_CONFIG,
    NAMED_TEMPLATES,
    Folder,
    LocalFolder,
)

_SENTENCE_CONFIG = "config_sentence_transformers.json"
_MODULES = "modules.json"
# These may hold token ids.
_SETTINGS = (MODEL_CONFIG, "generation_config.json", "*processor_config.json")
_COPIED = (
    *(_MODULES, _SENTENCE_CONFIG, "sentence_*_config.json", "normalizer.json"),
    *(DEFAULT_TEMPLATE, "chat_template.json", f"{NAMED_TEMPLATES}/*.jinja"),
    *("README.md", "LICEN[CS]E*", "NOTICE*", "USE_POLICY*", "configuration_*.py", "modeling_*.py"),
)
# The modules of sentence-transformers that know nothing of tokens.
_PLAIN_MODULES = (
    *("Pooling", "WeightedLayerPooling", "Normalize", "Dense", "LayerNorm", "Dropout"),
    *("CNN", "LSTM"),
)


def all_names(folder: Folder) -> list[str]:
    """The folder's files, and those of its subfolders."""
    if not isinstance(folder, LocalFolder):
        return folder.names()
    inner = (path for path in folder.path.glob("[!.]*/*") if path.is_file())
    return folder.names() + sorted(path.relative_to(folder.path).as_posix() for path in inner)


def settings_files(folder: Folder) -> dict[str, Path]:
    return _found(folder, _SETTINGS)


def copied_files(folder: Folder) -> dict[str, Path]:
    return _found(folder, _COPIED, tuple(_module_folders(folder)))


def _found(
    folder: Folder, patterns: tuple[str, ...], subfolders: tuple[str, ...] = ()
) -> dict[str, Path]:
    def is_wanted(name: str) -> bool:
        path = PurePosixPath(name)
        return not path.name.startswith(".") and (
            str(path.parent) in subfolders
            or any(fnmatchcase(name, p) and name.count("/") == p.count("/") for p in patterns)
        )

    wanted = filter(is_wanted, all_names(folder))
    return {name: path for name in wanted if (path := folder.find(name))}


def _module_folders(folder: Folder) -> Iterator[str]:
    path = folder.find(_MODULES)
    for entry in Fields({"modules": parsed(path)}, path).children("modules") if path else ():
        kind, place = entry.need("type", str).rpartition(".")[2], entry.get("path", "")
        if kind in _PLAIN_MODULES:
            yield place
        elif place or kind != "Transformer":
            raise UnsupportedError(
                f"{path} lists the module {brief(kind)} in {brief(place or '.')}, which may depend "
                "on the vocabulary in ways that isotok cannot change; work on a copy of the "
                "folder without that file, and add the module again."
            )


def text_changes(copied: Mapping[str, Path], config: Any) -> list[Callable[[str], str]]:
    """The prompts of sentence-transformers and its lower-casing, and T5's prefixes for tasks."""
    prompts: list[object] = []
    if path := copied.get(_SENTENCE_CONFIG):
        prompts += (read_settings(path).optional("prompts", dict) or {}).values()
    if isinstance(tasks := config.get("task_specific_params"), dict):
        prompts += (task.get("prefix") for task in tasks.values() if isinstance(task, dict))
    texts = {text for text in prompts if text and isinstance(text, str)}
    changes: list[Any] = [partial(concat, text) for text in sorted(texts)]
    path = copied.get("sentence_bert_config.json")
    if path and read_settings(path).get("do_lower_case", False):
        changes += [lambda text, prompt=prompt: (prompt + text).lower() for prompt in ("", *texts)]
    return changes


def parsed(path: Path) -> Any:
    """With Infinity kept, which `read_settings` would turn into null."""
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise error if isinstance(error, FormatError) else not_json(path, error) from None
