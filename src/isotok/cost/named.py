"""The corpora that are known by name: the built-in one, and three that are downloaded."""

import logging
import os
import re
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from isotok.cost.corpus import Provenance, Shelf
from isotok.cost.folders import open_folder
from isotok.cost.table_files import read_table
from isotok.cost.tables import Table, open_table
from isotok.errors import MissingExtraError, SourceError

BUILT_IN = "built-in"
_BUILT_IN_ORDER = "en hi hinglish hi_mixed ar zh ja ko ru th ta bn es sw"
_NTREX_ARCHIVE = "https://github.com/MicrosoftTranslator/NTREX/archive/refs/heads/main.zip"


class UnavailableError(SourceError):
    """A corpus that is known by name cannot be had here and now."""


def _built_in() -> Shelf:
    note = "The sentences and their translations are model-written."
    provenance = Provenance("isotok", "MIT", notes=(note,))
    shelf = open_folder(BUILT_IN, (Path(__file__).parent / "sample").iterdir(), provenance)
    return replace(shelf, languages=_BUILT_IN_ORDER.split())


def _flores_plus() -> Shelf:
    files, provenance = _from_hub("openlanguagedata/flores_plus", "devtest/*.jsonl", "CC BY-SA 4.0")
    return open_folder("flores+", files, provenance)


def _in22_gen() -> Shelf:
    files, provenance = _from_hub("ai4bharat/IN22-Gen", "data/*.parquet", "CC BY 4.0")
    try:
        parts = [read_table(file) for file in files]
    except MissingExtraError as error:
        raise UnavailableError(str(error)) from error
    table = Table(parts[0].header, [line for part in parts for line in part.lines])
    shelf = open_table("in22-gen", table, provenance)
    codes = [tag for tag in table.header if re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", tag)]
    return replace(shelf, languages=codes, provenance=provenance)


def _from_hub(repo: str, pattern: str, licence: str) -> tuple[list[Path], Provenance]:
    from huggingface_hub import errors, snapshot_download

    page = f"https://huggingface.co/datasets/{repo}"
    try:
        folder = Path(snapshot_download(repo, repo_type="dataset", allow_patterns=pattern))
    except Exception as error:
        # The hub's HTTP library, and so the type of a network error, changes between its releases.
        if any(isinstance(e, errors.GatedRepoError) for e in (error, error.__cause__)):
            raise UnavailableError(
                f"{repo} is gated; accept its terms at {page}, then set HF_TOKEN "
                "or run `hf auth login`."
            ) from error
        raise _not_downloaded(repo, error.__cause__ or error) from error
    files = sorted(folder.glob(pattern))
    if not files:
        raise UnavailableError(f"No file of {repo} matches {pattern}; give the path of a copy.")
    return files, Provenance(page, licence, revision=folder.name)


def _ntrex() -> Shelf:
    import pooch  # type: ignore[import-untyped]

    url = os.environ.get("ISOTOK_NTREX_URL", _NTREX_ARCHIVE)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        # The archive follows a branch, so no hash is known; the report records that of the text.
        path = Path(pooch.retrieve(url, known_hash=None, path=pooch.os_cache("isotok")))
    except (OSError, ValueError) as error:
        raise _not_downloaded("NTREX", error) from error
    try:
        archive = zipfile.ZipFile(path)
        names = [name for name in archive.namelist() if "/NTREX-128/" in name]
        if not names or archive.testzip():
            raise zipfile.BadZipFile("its files are missing or damaged")
    except zipfile.BadZipFile as error:
        path.unlink()
        raise _not_downloaded("NTREX", error) from error
    provenance = Provenance(
        "https://github.com/MicrosoftTranslator/NTREX",
        "CC BY-SA 4.0",
        # GitHub writes the commit into the archive's comment.
        revision=archive.comment.decode(errors="replace") or None,
        notes=("Translated by people; Federmann, Kocmi and Xin 2022.",),
    )
    return open_folder("ntrex", (zipfile.Path(archive, name) for name in names), provenance)


def _not_downloaded(name: str, error: BaseException) -> UnavailableError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    cause = f"HTTP {status}" if status else str(error).partition("\n")[0] or type(error).__name__
    return UnavailableError(
        f"{name} cannot be downloaded ({cause}); check the network, or give the path of a copy."
    )


NAMED: dict[str, Callable[[], Shelf]] = {
    BUILT_IN: _built_in,
    "flores+": _flores_plus,
    "in22-gen": _in22_gen,
    "ntrex": _ntrex,
}
