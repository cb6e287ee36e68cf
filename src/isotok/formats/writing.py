"""Saving and converting: which files to write."""

import os
from collections.abc import Container, Mapping
from pathlib import Path

from isotok.arguments import check_type, string, switch
from isotok.errors import InputError, SourceError, UnsupportedError, as_source_errors, brief
from isotok.formats import own_json
from isotok.formats.config import chat_templates, own_class
from isotok.formats.ranks.reader import companion_path
from isotok.formats.ranks.writer import rank_files
from isotok.formats.tokenizer_json.writer import tokenizer_config, tokenizer_json
from isotok.io.atomic import write_all
from isotok.io.files import read_settings
from isotok.io.presence import exists, is_file
from isotok.io.uris import checked_name
from isotok.sarf import map_file
from isotok.sarf.steps import morpheme_map, without_morphemes
from isotok.sources.folder import (
    CONFIG,
    MODEL_CONFIG,
    MORPHEME_MAP,
    SPECIAL_TOKENS_MAP,
    TOKENIZER_JSON,
    LocalFolder,
)
from isotok.spec import Spec
from isotok.spec.stored import CONVENTIONS


def save(spec: Spec, folder: str | os.PathLike[str]) -> list[Path]:
    """Writes `spec` into `folder`, in place of an earlier save, and returns the files.

    They are tokenizer.json and its config where those are exact, and otherwise isotok.json.
    A SARF tokenizer adds morf_map.json.
    """
    root = output_path(folder)
    files = saved_files(spec, root)
    _check_leftovers(spec, root, files)
    return write_all(files)


def saved_files(spec: Spec, folder: Path) -> dict[Path, bytes]:
    """What `save` writes, the main file last."""
    return _in(folder, saved_form(spec, _model_type(folder)))


def saved_form(spec: Spec, model_type: str | None) -> dict[str, bytes]:
    """Those files by name, for the folder of a model of this type."""
    _check_conventions(spec)
    try:
        return _hf_files(spec, model_type)
    except UnsupportedError:
        return {own_json.NAME: own_json.dumps(spec)}


def pruned_source(spec: Spec, new_ids: Mapping[int, int]) -> dict[str, bytes]:
    """The file that `spec` was read from with only these tokens, if its library has no other."""
    if spec.origin.format != "sentencepiece" or not exists(path := Path(spec.origin.files[0])):
        return {}
    from isotok.formats.sentencepiece.writer import pruned_model

    return {path.name: pruned_model(path, new_ids)}


def convert(
    spec: Spec, to: str, path: str | os.PathLike[str], *, overwrite: bool = False
) -> list[Path]:
    """Writes `spec` for another library and returns the files, or says why it cannot be exact.

    For "hf", `path` is a folder, or else a .json file that gets tokenizer.json alone. For
    "tiktoken" it is the rank file, and its pattern and special tokens go to `path` + ".json".
    """
    if string("to", to) not in ("hf", "tiktoken"):
        raise InputError(f"Cannot convert to {brief(to)}; choose hf or tiktoken.")
    overwrite = switch("overwrite", overwrite)
    files = converted_files(spec, to, output_path(path))
    for file in files:
        if not overwrite and os.path.lexists(file):
            raise SourceError(
                f"{file} exists; choose another path, or replace it with overwrite=True "
                "(--force on the command line)."
            )
    return write_all(files)


def converted_files(spec: Spec, to: str, path: Path) -> dict[Path, bytes]:
    """What `convert` writes."""
    _check_conventions(spec)
    try:
        return _converted(spec, to, path)
    except UnsupportedError as reason:
        name = spec.origin.source or "This tokenizer"
        raise UnsupportedError(
            f"{name} cannot be converted to {to} exactly: {reason}. "
            "Tokenizer.save keeps any tokenizer, for isotok to load."
        ) from reason


def output_path(path: str | os.PathLike[str]) -> Path:
    if not (name := checked_name("The place to write", path)):
        raise InputError("Cannot write to ''; give a name, or . for the current folder.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises for an unknown user


def _check_conventions(spec: Spec) -> None:
    check_type("spec", spec, Spec, "a tokenizer's spec")
    if spec.conventions not in CONVENTIONS.values():
        raise UnsupportedError(
            "No file holds this Spec's conventions, which are those of no library; replace them "
            "with isotok.spec.TOKENIZERS or one of its kin."
        )


def _converted(spec: Spec, to: str, path: Path) -> dict[Path, bytes]:
    if morpheme_map(spec) is not None:
        raise UnsupportedError("it rewrites morphemes, and no other library reads its map")
    if to == "tiktoken":
        if os.path.isdir(path):  # noqa: PTH112 - Path's own raises where access is denied
            path /= "tokenizer.tiktoken"
        ranks, arguments = rank_files(spec)
        return {companion_path(path): arguments, path: ranks}
    if path.suffix == ".json":
        if path.name == TOKENIZER_JSON:
            _check_no_map(path.parent)
        return {path: tokenizer_json(spec)}
    files = _in(path, _hf_files(spec, _model_type(path)))
    _check_leftovers(spec, path, files)
    return files


def _hf_files(spec: Spec, model_type: str | None) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    extras: dict[str, object] = {}
    if (morphemes := morpheme_map(spec)) is not None:
        spec, extras = without_morphemes(spec, morphemes), map_file.SETTINGS
        # The map comes first, so that a new folder never holds the BPE without it.
        files[MORPHEME_MAP] = map_file.dumps(morphemes)
    elif own_class.is_needed(spec, model_type):
        files[own_class.MODULE], extras = own_class.SOURCE, dict(own_class.SETTINGS)
    main = tokenizer_json(spec)
    return files | {CONFIG: tokenizer_config(spec, extras), TOKENIZER_JSON: main}


def _in(folder: Path, files: Mapping[str, bytes]) -> dict[Path, bytes]:
    return {folder / name: data for name, data in files.items()}


def _model_type(folder: Path) -> str | None:
    path = folder / MODEL_CONFIG
    return read_settings(path).optional("model_type", str) if os.path.isfile(path) else None  # noqa: PTH113


@as_source_errors()
def _check_leftovers(spec: Spec, folder: Path, files: Container[Path]) -> None:
    """Another tokenizer's files would be read as part of this one, and are not ours to delete."""
    if folder / MORPHEME_MAP not in files:
        _check_no_map(folder)
    if folder / own_json.NAME in files:
        if exists(folder / TOKENIZER_JSON):
            raise SourceError(
                f"{folder} holds a tokenizer.json, which would be loaded instead of the "
                f"{own_json.NAME} that this tokenizer needs; move it or save to another folder."
            )
        return
    target, special_map = LocalFolder(folder), folder / SPECIAL_TOKENS_MAP
    if chat_templates.read(target) not in ({}, spec.config.chat_templates):
        raise _leftover(next(iter(chat_templates.paths(target).values())))
    if is_file(special_map):
        stated = {key for key, value in read_settings(special_map).values.items() if value}
        if stated - spec.config.keys():
            raise _leftover(special_map)


@as_source_errors()
def _check_no_map(folder: Path) -> None:
    if path := LocalFolder(folder).find(MORPHEME_MAP):
        raise _leftover(path)


def _leftover(path: Path) -> SourceError:
    return SourceError(
        f"{path} belongs to another tokenizer and would be loaded with this one; move it or "
        "choose another folder."
    )
