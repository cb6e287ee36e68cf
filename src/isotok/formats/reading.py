"""Tells a file's format by its content and hands it to that format's reader.

The rarer readers are imported when needed, since they bring protobuf, hashing and downloads.
"""

import codecs
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from isotok.errors import FormatError, InputError
from isotok.formats import own_json, vocab_merges, vocab_txt
from isotok.formats.binary import refuse_binary
from isotok.formats.config import Settings
from isotok.formats.config.classes import customary_names
from isotok.formats.config.pipeline import with_stated_options
from isotok.formats.config.tokens import with_declared_tokens
from isotok.formats.ranks.known import LINE
from isotok.formats.tokenizer_json.reader import read_tokenizer_json, renumbered
from isotok.io.files import Fields, is_id, read_bytes, read_json, refuse_pointer
from isotok.io.gguf import is_gguf_start
from isotok.sarf import map_file
from isotok.sources.gguf_files import is_gguf
from isotok.sources.locate import USUAL_NAMES, Located, find_source
from isotok.spec import STANDARD_NAMES, Spec

_Content = Literal["json", "ranks", "merges", "sentencepiece", "gguf", "lines"]

_JSON = re.compile(rb'\s*\{\s*("|\}|\Z)')
# A first token: field 1, its length, and inside that field 1 again.
_SENTENCEPIECE = re.compile(rb"\n(?:[\x03-\x7f]|[\x80-\xff].)\n.*[\x00-\x08\x12\x15]", re.DOTALL)


def read(
    source: str | os.PathLike[str],
    *,
    revision: str | None = None,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
) -> Spec:
    """Reads an encoding name, a file, a folder or a hub name, tried in that order.

    `revision` is for hub names; `pattern` and `special_tokens` are for rank files and encodings,
    and `pattern` for a GGUF file's BPE too.
    """
    return read_located(source, find_source(source, revision, pattern), pattern, special_tokens)


def read_located(
    source: str | os.PathLike[str],
    found: Located | None,
    pattern: str | None,
    special_tokens: Mapping[str, int] | None,
) -> Spec:
    """An encoding has nothing to locate."""
    name = os.fspath(source)
    if found is None:
        from isotok.formats.ranks.named import read_encoding

        return read_encoding(name, pattern=pattern, special_tokens=special_tokens)
    spec = map_file.attach(_read_file(found, pattern, special_tokens), found)
    return replace(spec, origin=replace(spec.origin, source=name, revision=found.folder.revision))


def _read_file(
    found: Located, pattern: str | None, special_tokens: Mapping[str, int] | None
) -> Spec:
    content = _content(found.path)
    if content == "gguf" and special_tokens is None:
        from isotok.formats.gguf.reader import read_gguf

        return read_gguf(found.path, pattern)
    if content == "gguf":
        raise InputError(f"{found.path} has its own special tokens; leave out special_tokens.")
    if content != "ranks" and (pattern is not None or special_tokens is not None):
        raise InputError(
            f"{found.path} is not a rank file (UTF-8 lines of a token in base64 and its rank), and "
            "other formats bring their own splitting and special tokens; leave out pattern and "
            "special_tokens."
        )
    has_config = found.whole_folder or found.name in (*USUAL_NAMES, "merges.txt")
    root = read_json(found.path) if content == "json" else None
    # A vocab.json may well hold the tokens "model" and "config", but maps them to numbers.
    if root and own_json.VERSION_KEY in root and isinstance(root.values.get("model"), dict):
        return own_json.read(root)
    settings = Settings(found.folder if has_config else None)
    if root:
        spec = _read_json(root, found, settings)
    elif content == "ranks":
        from isotok.formats.ranks.reader import read_ranks

        spec = read_ranks(found.path, settings, pattern, special_tokens)
    elif content == "merges":
        spec = vocab_merges.read(read_json(found.partner()), found.path, settings)
    elif content == "sentencepiece":
        from isotok.formats.sentencepiece.reader import read_sentencepiece

        spec = read_sentencepiece(found.path, settings, whole_folder=found.whole_folder)
    else:
        spec = vocab_txt.read(found.path, settings)
    has_side = bool(root and isinstance(root.values.get("padding"), dict))
    return replace(spec, config=settings.resolve(spec, has_side=has_side))


def _with_settings(root: Fields, settings: Settings) -> Spec:
    spec = read_tokenizer_json(root)
    tokenizer_class = settings.tokenizer_class(spec)
    names = tokenizer_class.named_tokens
    if not (names or settings.values.keys() & STANDARD_NAMES):
        names = customary_names(spec.added_tokens)
    stated = spec.config
    spec = replace(spec, config=replace(stated, named_tokens={**stated.named_tokens, **names}))
    spec = with_stated_options(spec, settings, tokenizer_class)
    spec = with_declared_tokens(spec, settings, renumbered(root, spec))
    return vocab_merges.with_word_ends(spec) if tokenizer_class.name == "CLIP" else spec


def _read_json(root: Fields, found: Located, settings: Settings) -> Spec:
    if isinstance(root.values.get("model"), dict):
        return _with_settings(root, settings)
    if isinstance(root.values.get("config"), dict):
        from isotok.formats import tekken

        return tekken.read(root, settings)
    if sum(map(is_id, root.values.values())) > 0.9 * len(root.values):
        return vocab_merges.read(root, found.partner(), settings)
    raise FormatError(
        f"{found.path} is JSON but holds no vocabulary; give a tokenizer.json, tekken.json or "
        "vocab.json, or the folder that holds one."
    )


def _content(path: Path) -> _Content:
    head = read_bytes(path, 1024).removeprefix(codecs.BOM_UTF8)
    if not head.strip():
        raise FormatError(f"{path} is empty; fetch it again.")
    refuse_pointer(path, head)
    if is_gguf_start(head):
        return "gguf"
    if _JSON.match(head):
        return "json"
    if _SENTENCEPIECE.match(head):
        return "sentencepiece"
    refuse_binary(path, head)
    if head.startswith(b"#version") or path.name.endswith("merges.txt"):
        return "merges"
    if LINE.fullmatch(head.lstrip().splitlines()[0]):
        return "ranks"
    # The content says nothing. The name picks the reader that can best explain what is wrong.
    if is_gguf(path.name):
        return "gguf"
    return "json" if path.suffix == ".json" else "lines"
