"""Which sources the inputs name: files, the files of folders and globs, and iterables."""

import errno
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, get_args

from isotok.arguments import has_surrogate, path_name, string
from isotok.corpus import compression, kinds
from isotok.corpus.sources import STANDARD_INPUT, InputFormat, Inputs, Source, Texts
from isotok.errors import InputError, InputTypeError, SourceError, as_source_errors, brief
from isotok.io import storage, uris
from isotok.io.wildcards import LITTER, WILDCARD, litter_in, matching


@as_source_errors()
def find(
    inputs: Inputs,
    *,
    field: str | None = None,
    input_format: InputFormat | None = None,
    languages: bool = False,
    chat: bool = False,
    output: str | None = None,
) -> list[Source]:
    """The sources of each input in turn, those of a folder or glob by name, none from `output`.

    With `languages`, a string may be LANG=PATH. With `chat`, the records are conversations.
    """
    if input_format is not None and string("input_format", input_format) not in get_args(
        InputFormat
    ):
        raise InputError(
            f"the input format is text, jsonl, parquet, csv or tsv, not {input_format!r}."
        )
    if not isinstance(field, str | None) or has_surrogate(field or ""):
        raise InputTypeError(f"the field must be a str of Unicode characters, not {brief(field)}.")
    sources: list[Source] = []
    arguments = _arguments(inputs)
    for given in arguments:
        if isinstance(given, Texts):
            language = given.language or given.name
            source = Source(given.name, "", language, field, "texts", is_chat=chat)
            sources.append(replace(source, documents=given.documents))
        # A shell has expanded `folder/*`.
        elif len(arguments) == 1 or not LITTER.fullmatch(PurePath(given).name):
            tag, argument = _split_language(given) if languages else (None, os.fspath(given))
            names = _outside(output, argument, _expand(argument))
            found = [_describe(*file, tag, field, input_format, chat) for file in names.items()]
            _check_alike(argument, found)
            sources += found
    _check_distinct(sources)
    if chat:
        kinds.check_hold_chats(sources)
    elif input_format is None:
        kinds.check_field_used(sources)
    # Spark writes an empty file for an empty partition, which is no empty document.
    has_lines = chat or any(each.format == "jsonl" for each in sources)
    usual: InputFormat = "jsonl" if has_lines else "text"
    return [
        replace(each, format=usual) if each.format is None and each.size is not None else each
        for each in sources
    ]


def _arguments(inputs: Any) -> Sequence[str | os.PathLike[str] | Texts]:
    is_one = isinstance(inputs, str | bytes | os.PathLike) or not isinstance(inputs, Iterable)
    rest = iter([inputs] if is_one else inputs)
    first = list(islice(rest, 1))
    # Records cannot be taken for paths, as strings could.
    if first and isinstance(first[0], Mapping | list):
        return [Texts(chain(first, rest) if isinstance(inputs, Iterator) else inputs)]
    arguments = [*first, *rest]
    for argument in arguments:
        if not isinstance(argument, Texts):
            path_name("an input", argument, "a path or isotok.corpus.Texts")
    return arguments


def _split_language(given: str | os.PathLike[str]) -> tuple[str | None, str]:
    if isinstance(given, str):
        tag, is_tagged, rest = given.partition("=")
        # Partitions are named like this too: lang=en/part-0.jsonl.
        is_path = "/" in uris.as_local(tag) or os.path.lexists(given)
        if is_tagged and not is_path and not matching(given):
            # No shell expands a tilde after the equals sign.
            return tag, os.path.expanduser(rest)  # noqa: PTH111
    return None, os.fspath(given)


def _expand(argument: str) -> list[str]:
    argument = uris.as_local(argument)
    if argument == STANDARD_INPUT:
        return [argument]
    if _exists(argument):
        matches = [argument]
    elif WILDCARD.search(uris.without_secrets(argument)) and "\n" not in argument:
        matches = matching(argument)
    else:
        raise _not_found(argument, "No such file or directory")
    names, named = set(), litter_in(argument)
    for match in matches:
        status = storage.status(match)
        if status and status.is_folder:
            paths = storage.files_under(match)
            names |= {uris.join(match, path) for path in paths if litter_in(path) <= named}
        else:
            names.add(match)
    if not names:
        raise SourceError(f"found no input files for {_brief(argument)}; check the path.")
    return sorted(names)


def _exists(argument: str) -> bool:
    try:
        return bool(argument and uris.is_nameable(argument) and storage.status(argument))
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            raise _not_found(argument, os.strerror(error.errno)) from None
        raise


def _brief(argument: str) -> str:
    shown = uris.without_secrets(argument)
    return shown if len(shown) < 300 and shown.isprintable() and shown else repr(shown[:60])


def _not_found(argument: str, cause: str) -> SourceError:
    may_be_text = re.search(r"\s|^[^./]*$", argument)
    hint = " From Python, pass documents as isotok.corpus.Texts(...)." if may_be_text else ""
    return SourceError(f"{_brief(argument)}: {cause}; check the path.{hint}")


def _outside(output: str | None, argument: str, names: list[str]) -> dict[str, str]:
    """The location of each file that is not in `output`."""
    located = {name: uris.absolute(name) for name in names}
    if output is None:
        return located
    inside = uris.without_secrets(output).rstrip("/") + "/"
    if outside := {
        name: location
        for name, location in located.items()
        if not uris.without_secrets(location).startswith(inside)
    }:
        return outside
    raise InputError(f"{_brief(argument)} is in the output folder; choose an empty one.")


def _describe(
    name: str,
    location: str,
    language: str | None,
    field: str | None,
    input_format: InputFormat | None,
    is_chat: bool,
) -> Source:
    if name == STANDARD_INPUT:
        return Source("standard input", name, language or name, field, input_format)
    shown = uris.without_secrets(name) if uris.is_uri(name) else PurePath(name).as_posix()
    status = storage.status(name)
    if status is None:
        raise SourceError(f"{shown} is a link to nothing; remove it, or restore its target.")
    kind = input_format or kinds.by_name(shown)
    source = Source(shown, name, language or kinds.stem(shown), field, kind, is_chat=is_chat)
    if status.size is None:
        return source
    if not status.size and kinds.is_named_compressed(shown):
        raise InputError(
            f"{shown} has no bytes, not even the header of a compressed file; fetch it again, or "
            "remove it."
        )
    with storage.open_file(name) as stream:
        is_compressed = compression.codec_of(stream) is not None
        if kind is None:
            head = next(compression.decompressed(stream, shown, kinds.HEAD_BYTES), b"")
            kind = kinds.by_content(source, head)
    return replace(
        source,
        location=location,
        format=kind,
        size=status.size,
        modified=status.modified,
        is_compressed=is_compressed,
    )


def _check_alike(argument: str, sources: Sequence[Source]) -> None:
    """A README beside the records would otherwise become a document."""
    example = {source.format: source.name for source in reversed(sources) if source.format}
    if len(example) > 1:
        first, second, *_ = example.values()
        raise InputError(
            f"{_brief(argument)} holds files of different kinds, such as {first} and {second}; "
            "name the ones you mean with a glob such as '*.jsonl', or pass --input-format."
        )


def _check_distinct(sources: Sequence[Source]) -> None:
    seen: dict[str, Source] = {}
    for source in sources:
        if source.documents is None and source.size != 0:
            first = seen.setdefault(uris.without_secrets(source.location), source)
            if first is not source:
                alias = "" if first.name == source.name else f" (also as {source.name})"
                raise InputError(
                    f"the inputs name {first.name} twice{alias}, so its text would count twice; "
                    "name it once, or copy it if you mean that."
                )
