"""tiktoken's named encodings, kept in the cache folder that tiktoken itself uses."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import orjson

from isotok.errors import InputError, SourceError, brief
from isotok.formats.config import Settings
from isotok.formats.ranks.known import ENCODINGS, KnownRanks
from isotok.formats.ranks.reader import build, parse
from isotok.sources.downloads import UnsoundDownloadError, cached_download, cause_of
from isotok.spec import Spec


def read_encoding(
    name: str, *, pattern: str | None = None, special_tokens: Mapping[str, int] | None = None
) -> Spec:
    if name not in ENCODINGS:
        raise InputError(f"{brief(name)} is not an encoding; choose from {', '.join(ENCODINGS)}.")
    known = ENCODINGS[name]
    with cache_folder() as folder:
        path = folder / hashlib.sha1(known.url.encode(), usedforsecurity=False).hexdigest()
        data = _fetch(name, known, path)
    if known.url.endswith(".json"):
        vocab = orjson.loads(data)
        del vocab["<|endoftext|>"]
    else:
        vocab = parse(data)
    spec = build(path, vocab, known, Settings(None), pattern, special_tokens)
    return replace(spec, origin=replace(spec.origin, source=name))


@contextmanager
def cache_folder() -> Iterator[Path]:
    import tempfile

    default = os.environ.get("DATA_GYM_CACHE_DIR", f"{tempfile.gettempdir()}/data-gym-cache")
    if folder := os.environ.get("TIKTOKEN_CACHE_DIR", default):
        yield Path(folder)
        return
    # An empty setting turns tiktoken's cache off.
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def _fetch(name: str, known: KnownRanks, path: Path) -> bytes:
    try:
        return cached_download(
            known.url, path, lambda data: hashlib.sha256(data).hexdigest() == known.sha256
        )
    except UnsoundDownloadError:
        raise SourceError(
            f"The download of {name} from {known.url} does not have the published hash, so it "
            "was discarded; try again, or check your proxy."
        ) from None
    except OSError as error:
        raise SourceError(
            f"{name} is not in {path.parent} and cannot be downloaded from {known.url} "
            f"({cause_of(error)}); check the network, or set TIKTOKEN_CACHE_DIR to a folder that "
            "holds it."
        ) from error
