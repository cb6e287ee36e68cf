"""A folder on the Hugging Face Hub, fetched one file at a time through the hub's own cache."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from isotok.errors import SourceError
from isotok.formats.downloads import cause_of, http_status, is_storage_error
from isotok.formats.folder import MORPHEME_MAP, Folder, LocalFolder


def open_repo(repo: str, revision: str | None) -> Folder:
    """One request lists the repo and settles the commit; without an answer the cache serves."""
    from huggingface_hub import HfApi, constants, errors

    revision = revision or "main"
    cache = Path(constants.HF_HUB_CACHE, f"models--{repo.replace('/', '--')}")
    cached = _cached_commit(cache, revision)
    try:
        info = HfApi().model_info(repo, revision=revision, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except (errors.RevisionNotFoundError, errors.HFValidationError) as error:
        raise _explain(error, repo, revision) from error
    except Exception as error:
        # The hub's HTTP library, and so the type of a network error, changes between its releases.
        failure = _explain(error, repo, revision)
        if cached is None:
            raise failure from error
        return CachedRepo(repo, cached, cache, failure)
    if cached not in (None, info.sha) and not os.access(cache, os.W_OK):
        # The branch has moved, and a read-only cache cannot follow it.
        return CachedRepo(repo, str(cached), cache, cache_error(repo, "it is read-only"))
    names = tuple(file.rfilename for file in info.siblings or ())
    return LiveRepo(repo, str(info.sha), cache, revision, names)


def cache_error(repo: str, cause: str) -> SourceError:
    return SourceError(
        f"{repo} cannot be downloaded into the hub's cache ({cause}); set HF_HOME to a folder "
        "that can be written, or give the path of a copy."
    )


def _cached_commit(cache: Path, revision: str) -> str | None:
    with suppress(OSError):
        reference = cache / "refs" / revision
        commit = reference.read_text().strip() if reference.is_file() else revision
        if (cache / "snapshots" / commit).is_dir():
            return commit
    return None


@dataclass(frozen=True)
class LiveRepo:
    repo: str
    revision: str
    cache: Path
    asked: str
    files: tuple[str, ...]

    def __str__(self) -> str:
        return self.repo

    def names(self) -> list[str]:
        return list(self.files)

    def find(self, name: str) -> Path | None:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if name not in self.files:
            with suppress(OSError):
                marker = _absence_marker(self.cache, self.revision, name)
                marker.parent.mkdir(parents=True, exist_ok=True)
                marker.touch()
            return None
        path = self.cache / "snapshots" / self.revision / name
        try:
            if try_to_load_from_cache(self.repo, name, revision=self.asked) == str(path):
                return path
            # Asking by the branch's name records its commit for offline use. Asking again by the
            # commit costs no request unless the branch has just moved.
            hf_hub_download(self.repo, name, revision=self.asked)
            return Path(hf_hub_download(self.repo, name, revision=self.revision))
        except Exception as error:
            raise _explain(error, self.repo, self.asked) from error


@dataclass(frozen=True)
class CachedRepo:
    repo: str
    revision: str
    cache: Path
    failure: SourceError

    def __str__(self) -> str:
        return self.repo

    def names(self) -> list[str]:
        root = self._snapshot.path
        return sorted(
            path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()
        )

    def find(self, name: str) -> Path | None:
        path = self._snapshot.find(name)
        if path or _absence_marker(self.cache, self.revision, name).exists():
            return path
        # No file but a morpheme map changes the ids of a tokenizer.json. Otherwise, to take a file
        # that was never fetched for one that does not exist could give other ids than the hub's.
        wanted = PurePosixPath(name)
        if wanted.name != MORPHEME_MAP and self._snapshot.find(f"{wanted.parent}/tokenizer.json"):
            return None
        raise self.failure

    @property
    def _snapshot(self) -> LocalFolder:
        return LocalFolder(self.cache / "snapshots" / self.revision)


def _absence_marker(cache: Path, commit: str, name: str) -> Path:
    """Where the hub's cache records that a commit has no such file."""
    return cache / ".no_exist" / commit / name


def _explain(error: BaseException, repo: str, revision: str) -> SourceError:
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    status = http_status(error)
    if is_storage_error(error):
        return cache_error(repo, str(error))
    if isinstance(error, errors.HFValidationError):
        return SourceError(f"{repo} is no file or folder, and not a valid hub name (owner/name).")
    if isinstance(error, errors.GatedRepoError):
        return SourceError(
            f"{repo} is gated; ask for access at https://huggingface.co/{repo}, then set HF_TOKEN "
            "or run `hf auth login`."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return SourceError(f"{repo} has no revision {revision!r}; give a branch, tag or commit.")
    if isinstance(error, errors.OfflineModeIsEnabled):
        return SourceError(
            f"{repo} is no file or folder, and its tokenizer is not in the hub's cache; "
            "unset HF_HUB_OFFLINE to download it."
        )
    if status in (401, 403, 404):
        at = "" if revision == "main" else f" at revision {revision!r}"
        return SourceError(
            f"{repo} is no file or folder, and the hub does not serve it{at} (HTTP {status}); "
            "check the name, or set HF_TOKEN if the repo is private or gated."
        )
    return SourceError(
        f"{repo} is no file or folder, is not in the hub's cache and cannot be downloaded "
        f"({cause_of(error)}); check the network, or give the path of a copy."
    )
