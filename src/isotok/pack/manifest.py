"""manifest.json, and the records of finished shards that it is made from."""

import json
from collections.abc import Callable
from typing import Any, NotRequired, TypedDict

import xxhash

from isotok.errors import FormatError, UnsupportedError
from isotok.io import storage, uris
from isotok.pack.layouts import Format

NAME = "manifest.json"
# A reader that knows only text would train on every id of a chat, so that has another version.
TEXT_VERSION, CHAT_VERSION = 1, 2


class StoredFile(TypedDict):
    name: str
    bytes: int
    xxh128: str


class Skipped(TypedDict):
    file: str
    # The line or row, from 1.
    line: int | None
    reason: str


class Shard(TypedDict):
    documents: int
    tokens: int
    # Empty where there are no documents.
    files: list[StoredFile]
    input_xxh128: str
    sizes_xxh128: NotRequired[str]
    control_xxh128: NotRequired[str]
    # The lines or rows that it covers, and how many of the same file earlier shards cover.
    lines: int
    lines_before: int
    skipped_count: int
    skipped: list[Skipped]


class TokenizerEntry(TypedDict):
    hash: str
    vocab_size: int
    source: str


class ChatSettings(TypedDict):
    template_xxh128: str
    variables: dict[str, Any]
    # The time that a template which asks for it is told, in every run.
    now: NotRequired[str]


class Settings(TypedDict):
    field: str
    parse_special: bool
    ids_before: list[int]
    ids_after: list[int]
    shard_bytes: int
    chat: NotRequired[ChatSettings]


class InputEntry(TypedDict):
    name: str
    format: str
    bytes: int | None
    # From the pack's folder. An iterable has none.
    path: NotRequired[str]


class Recipe(TypedDict):
    """All that decides the shards."""

    isotok_pack: int
    format: Format
    dtype: str
    tokenizer: TokenizerEntry
    settings: Settings
    inputs: list[InputEntry]


class Manifest(Recipe):
    documents: int
    tokens: int
    skipped_count: int
    shards: list[Shard]


def describes_the_same(stored: Manifest, new: Manifest) -> bool:
    """True if they differ in no more than how the inputs and the tokenizer were spelled."""
    return (
        stored["shards"] == new["shards"]
        and len(stored["inputs"]) == len(new["inputs"])
        and all(
            old.get("path") in (None, entry.get("path"))
            for old, entry in zip(stored["inputs"], new["inputs"], strict=True)
        )
    )


def dumps(value: object) -> bytes:
    # The standard library can write a file name that is not UTF-8.
    return json.dumps(value, indent=1).encode() + b"\n"


def load(name: str) -> Any:
    """A manifest or a recipe; None if there is no such file."""
    content = storage.read(name)
    if content is None:
        return None
    shown = uris.without_secrets(name)
    try:
        value = json.loads(content)
        version = value["isotok_pack"]
    except (ValueError, LookupError, TypeError):
        raise FormatError(f"{shown} is damaged or not isotok's; choose another folder.") from None
    if version not in (TEXT_VERSION, CHAT_VERSION):
        raise UnsupportedError(
            f"{shown} has version {version} of the pack format, and this isotok knows versions "
            f"{TEXT_VERSION} and {CHAT_VERSION}; upgrade isotok."
        )
    wanted = (Manifest if shown.endswith(NAME) else Recipe).__required_keys__
    if missing := sorted(wanted - value.keys()):
        raise FormatError(f"{shown} is damaged: {missing[0]} is missing; pack the corpus again.")
    return value


def checksum(name: str, poll: Callable[[], None] = lambda: None) -> str:
    digest = xxhash.xxh3_128()
    with storage.open_file(name) as file:
        while block := file.read(1 << 19):
            digest.update(block)
            poll()
    return digest.hexdigest()


def is_intact(folder: str, file: StoredFile, poll: Callable[[], None] = lambda: None) -> bool:
    name = uris.join(folder, file["name"])
    return storage.status(name) is not None and checksum(name, poll) == file["xxh128"]
