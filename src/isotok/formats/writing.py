"""Saving and converting: which files to write, and writing all of them or none."""

import os
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from isotok.errors import InputError, InputTypeError, SourceError, UnsupportedError
from isotok.formats import (
    chat_templates,
    morpheme_map,
    morpheme_steps,
    own_json,
    write_json,
    write_ranks,
)
from isotok.formats.config import CONFIG, SPECIAL_TOKENS_MAP
from isotok.formats.files import brief, paused_collector, read_settings
from isotok.formats.folder import MORPHEME_MAP, LocalFolder
from isotok.formats.ranks import companion_path
from isotok.spec import Spec

_TOKENIZER_JSON = "tokenizer.json"


def save(spec: Spec, folder: str | os.PathLike[str]) -> list[Path]:
    """Writes `spec` into `folder`, in place of an earlier save, and returns the files.

    They are tokenizer.json and its config where those are exact, and otherwise isotok.json.
    A SARF tokenizer adds morf_map.json.
    """
    root = _path(folder)
    try:
        with paused_collector():
            files = _saved_folder(spec, root)
    except UnsupportedError as reason:
        if (root / _TOKENIZER_JSON).exists():
            raise SourceError(
                f"{root} holds a tokenizer.json, which would be loaded instead of the "
                f"{own_json.NAME} that this tokenizer needs; move it or save to another folder."
            ) from reason
        _check_no_map(root)
        files = {root / own_json.NAME: own_json.dumps(spec)}
    return write_all(files)


def convert(
    spec: Spec, to: str, path: str | os.PathLike[str], *, overwrite: bool = False
) -> list[Path]:
    """Writes `spec` for another library and returns the files, or says why it cannot be exact.

    For "hf", `path` is a folder, or else a .json file that gets tokenizer.json alone. For
    "tiktoken" it is the rank file, and its pattern and special tokens go to `path` + ".json".
    """
    if to not in ("hf", "tiktoken"):
        raise InputError(f"Cannot convert to {brief(to)}; choose hf or tiktoken.")
    target = _path(path)
    try:
        with paused_collector():
            files = _converted(spec, to, target)
    except UnsupportedError as reason:
        name = spec.origin.source or "This tokenizer"
        raise UnsupportedError(
            f"{name} cannot be converted to {to} exactly: {reason}. "
            "Tokenizer.save keeps any tokenizer, for isotok to load."
        ) from reason
    for file in files:
        if not overwrite and os.path.lexists(file):
            raise SourceError(
                f"{file} exists; choose another path, or replace it with overwrite=True "
                "(--force on the command line)."
            )
    return write_all(files)


def _path(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"The place to write must be a path, not {type(path).__name__}.")
    if path == "":
        raise InputError("The path to write to is empty; give one, or . for the current folder.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises for an unknown user


def _converted(spec: Spec, to: str, path: Path) -> dict[Path, bytes]:
    if morpheme_steps.morphemes_of(spec) is not None:
        raise UnsupportedError("it rewrites morphemes, and no other library reads its map")
    if to == "tiktoken":
        if os.path.isdir(path):  # noqa: PTH112 - Path's own raises where access is denied
            path /= "tokenizer.tiktoken"
        ranks, arguments = write_ranks.rank_files(spec)
        return {companion_path(path): arguments, path: ranks}
    if path.suffix == ".json":
        if path.name == _TOKENIZER_JSON:
            _check_no_map(path.parent)
        return {path: write_json.tokenizer_json(spec)}
    return _saved_folder(spec, path)


def _saved_folder(spec: Spec, folder: Path) -> dict[Path, bytes]:
    morphemes = morpheme_steps.morphemes_of(spec)
    if morphemes is None:
        _check_no_map(folder)
        return _hf_folder(spec, folder)
    bare = morpheme_map.marked(morpheme_steps.without_morphemes(spec, morphemes))
    # The map comes first, so that a new folder never holds the BPE without it.
    return {folder / MORPHEME_MAP: morpheme_map.dumps(morphemes), **_hf_folder(bare, folder)}


def _hf_folder(spec: Spec, folder: Path) -> dict[Path, bytes]:
    main = write_json.tokenizer_json(spec)
    _check_leftovers(spec, folder)
    return {folder / CONFIG: write_json.tokenizer_config(spec), folder / _TOKENIZER_JSON: main}


def _check_leftovers(spec: Spec, folder: Path) -> None:
    """Another tokenizer's files would be read as part of this one, and are not ours to delete."""
    target, special_map = LocalFolder(folder), folder / SPECIAL_TOKENS_MAP
    if chat_templates.read(target) not in (None, spec.config.get("chat_template")):
        raise _leftover(next(iter(chat_templates.paths(target).values())))
    if special_map.is_file() and read_settings(special_map).values.keys() - spec.config.keys():
        raise _leftover(special_map)


def _check_no_map(folder: Path) -> None:
    if path := LocalFolder(folder).find(MORPHEME_MAP):
        raise _leftover(path)


def _leftover(path: Path) -> SourceError:
    return SourceError(
        f"{path} belongs to another tokenizer and would be loaded with this one; move it or "
        "choose another folder."
    )


def write_all(files: Mapping[Path, bytes]) -> list[Path]:
    """No file is replaced until all are on disk under temporary names.

    They appear in order, so the main file goes last; the list that is returned has it first.
    """
    staged = {path: path.with_name(f".{uuid.uuid4().hex}.tmp") for path in files}
    try:
        for path, data in files.items():
            if path.is_dir():
                raise SourceError(f"Cannot write {path}: it is a folder.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with staged[path].open("xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        for path in files:
            staged[path].replace(path)
    except SourceError:
        raise
    except OSError as error:
        cause = f"{path.parent} is a file" if isinstance(error, FileExistsError) else error.strerror
        raise SourceError(f"Cannot write {path}: {cause}.") from error
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()
    return list(reversed(list(files)))
