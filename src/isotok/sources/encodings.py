"""tiktoken's downloads, kept in the cache folder that tiktoken itself uses."""

import hashlib
import os
from pathlib import Path

from isotok.sources.downloads import cached_download

# The first that is set names the folder.
CACHE_SETTINGS = ("TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR")


def has_hash(data: bytes, sha256: str | None) -> bool:
    return not sha256 or hashlib.sha256(data).hexdigest() == sha256


def cache_path(url: str) -> Path | None:
    """None where an empty setting has turned the cache off."""
    import tempfile

    folders = (os.environ[setting] for setting in CACHE_SETTINGS if setting in os.environ)
    folder = next(folders, f"{tempfile.gettempdir()}/data-gym-cache")
    name = hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()
    return Path(folder, name) if folder else None


def fetch(url: str, sha256: str | None) -> bytes:
    return cached_download(url, cache_path(url), lambda data: has_hash(data, sha256))
