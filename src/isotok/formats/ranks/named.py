"""tiktoken's named encodings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import orjson

from isotok.errors import InputError, SourceError, brief
from isotok.formats.config import Settings
from isotok.formats.ranks.known import ENCODINGS, KnownRanks
from isotok.formats.ranks.reader import build, parse
from isotok.sources.downloads import UnsoundDownloadError, cause_of
from isotok.sources.encodings import cache_path, fetch
from isotok.spec import Spec


def read_encoding(
    name: str, *, pattern: str | None = None, special_tokens: Mapping[str, int] | None = None
) -> Spec:
    if name not in ENCODINGS:
        raise InputError(f"{brief(name)} is not an encoding; choose from {', '.join(ENCODINGS)}.")
    known = ENCODINGS[name]
    data = _fetch(name, known)
    path = cache_path(known.url) or Path(known.url)
    if known.url.endswith(".json"):
        vocab = orjson.loads(data)
        del vocab["<|endoftext|>"]
    else:
        vocab = parse(data)
    spec = build(path, vocab, known, Settings(None), pattern, special_tokens)
    return replace(spec, origin=replace(spec.origin, source=name))


def _fetch(name: str, known: KnownRanks) -> bytes:
    try:
        return fetch(known.url, known.sha256)
    except UnsoundDownloadError:
        raise SourceError(
            f"The download of {name} from {known.url} does not have the published hash, so it "
            "was discarded; try again, or check your proxy."
        ) from None
    except OSError as error:
        raise SourceError(
            f"{name} is not in tiktoken's cache and cannot be downloaded from {known.url} "
            f"({cause_of(error)}); check the network, or set TIKTOKEN_CACHE_DIR to a folder that "
            "holds it."
        ) from error
