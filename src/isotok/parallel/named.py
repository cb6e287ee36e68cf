"""The corpora that are known by name: the built-in one, and three that are downloaded."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from isotok.errors import SourceError
from isotok.extras import require
from isotok.parallel.corpus import Attribution, Shelf
from isotok.parallel.folders import open_folder
from isotok.parallel.table_files import read_table
from isotok.parallel.tables import Table, open_table
from isotok.sources.downloads import UnsoundDownloadError, cached_download, cause_of
from isotok.sources.hub import dataset_files

BUILT_IN = "built-in"
_SAMPLE = Path(__file__).with_name("sample")
_BUILT_IN_ORDER = "en hi hinglish hi_mixed ar zh ja ko ru th ta bn es sw"
_NTREX_ARCHIVE = "https://github.com/MicrosoftTranslator/NTREX/archive/refs/heads/main.zip"


def _built_in() -> Shelf:
    note = "The sentences and their translations are model-written."
    attribution = Attribution("isotok", "MIT", notes=(note,))
    shelf = open_folder(BUILT_IN, _SAMPLE.iterdir(), attribution)
    return replace(shelf, languages=_BUILT_IN_ORDER.split())


def _flores_plus() -> Shelf:
    files, attribution = _from_hub("openlanguagedata/flores_plus", "devtest/*", "CC BY-SA 4.0")
    # Its revisions hold JSONL or Parquet.
    json_lines = [file for file in files if file.suffix == ".jsonl"]
    if not json_lines:
        require("pyarrow", extra="tables", purpose="Reading FLORES+")
    return open_folder("flores+", json_lines or files, attribution)


def _in22_gen() -> Shelf:
    files, attribution = _from_hub("ai4bharat/IN22-Gen", "data/*.parquet", "CC BY 4.0")
    parts = [read_table(file) for file in files]
    table = Table(parts[0].header, [line for part in parts for line in part.lines])
    shelf = open_table("in22-gen", table, attribution)
    codes = [tag for tag in table.header if re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", tag)]
    return replace(shelf, languages=codes, attribution=attribution)


def _from_hub(repo: str, pattern: str, licence: str) -> tuple[list[Path], Attribution]:
    files, commit = dataset_files(repo, pattern)
    return files, Attribution(f"https://huggingface.co/datasets/{repo}", licence, commit)


def _ntrex() -> Shelf:
    import pooch  # type: ignore[import-untyped]

    url = os.environ.get("ISOTOK_NTREX_URL", _NTREX_ARCHIVE)
    path = pooch.os_cache("isotok") / pooch.utils.unique_file_name(url)
    try:
        # The archive follows a branch, so no hash is known; the report records that of the text.
        archive = zipfile.ZipFile(io.BytesIO(cached_download(url, path, _holds_ntrex)))
    except (UnsoundDownloadError, OSError) as error:
        cause = cause_of(error) if isinstance(error, OSError) else "the archive is damaged"
        raise SourceError(
            f"NTREX cannot be downloaded ({cause}); check the network, or give the path of a copy."
        ) from error
    attribution = Attribution(
        "https://github.com/MicrosoftTranslator/NTREX",
        "CC BY-SA 4.0",
        # GitHub writes the commit into the archive's comment.
        revision=archive.comment.decode(errors="replace") or None,
        notes=("Translated by people; Federmann, Kocmi and Xin 2022.",),
    )
    return open_folder("ntrex", _ntrex_files(archive), attribution)


def _ntrex_files(archive: zipfile.ZipFile) -> list[zipfile.Path]:
    return [zipfile.Path(archive, name) for name in archive.namelist() if "/NTREX-128/" in name]


def _holds_ntrex(data: bytes) -> bool:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        return archive.testzip() is None and bool(_ntrex_files(archive))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        return False


NAMED: dict[str, Callable[[], Shelf]] = {
    BUILT_IN: _built_in,
    "flores+": _flores_plus,
    "in22-gen": _in22_gen,
    "ntrex": _ntrex,
}
