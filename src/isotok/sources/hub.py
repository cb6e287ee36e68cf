"""A folder on the Hugging Face Hub, fetched one file at a time through the hub's own cache."""

import glob
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from isotok.errors import SourceError
from isotok.sources.downloads import cause_of, http_status, is_storage_error
from isotok.sources.folder import Folder


def open_repo(repo: str, revision: str | None) -> Folder:
    """One request lists the repo and settles the commit; without an answer the cache serves."""
    from huggingface_hub import HfApi, constants, errors

    revision = revision or "main"
    try:
        info = HfApi().model_info(repo, revision=revision, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except (errors.RevisionNotFoundError, errors.HFValidationError) as error:
        raise _explain(error, repo, revision) from error
    except Exception as error:
        # The hub's HTTP library, and so the type of a network error, changes between its releases.
        failure = _explain(error, repo, revision)
        if snapshot := _snapshot(repo, revision):
            cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else cause_of(error)
            return CachedRepo(repo, snapshot, cause)
        raise failure from error
    snapshot = _snapshot(repo, revision)
    if snapshot and not os.access(snapshot, os.W_OK) and snapshot.name != info.sha:
        # The branch has moved, and a read-only cache cannot follow it.
        return CachedRepo(repo, snapshot, "the cache is read-only")
    names = tuple(file.rfilename for file in info.siblings or ())
    return LiveRepo(repo, str(info.sha), revision, names)


def cache_error(repo: str, cause: str) -> SourceError:
    return SourceError(
        f"{repo} cannot be downloaded into the hub's cache ({cause}); set HF_HOME to a folder "
        "that can be written, or give the path of a copy."
    )


def _snapshot(repo: str, revision: str) -> Path | None:
    """The cache's folder of this revision, which is named after the commit."""
    from huggingface_hub import snapshot_download

    with suppress(OSError):
        return Path(
            snapshot_download(repo, revision=revision, local_files_only=True, allow_patterns=[])
        )
    return None


def _cached_listing(repo: str, commit: str) -> list[str] | None:
    """All the files of a commit, fetched or not, if the cache has recorded them."""
    from huggingface_hub import errors, get_cached_repo_tree

    with suppress(errors.CachedRepoTreeNotFoundError):
        return [file.path for file in get_cached_repo_tree(repo, revision=commit)]
    return None


@dataclass(frozen=True)
class LiveRepo:
    repo: str
    revision: str
    asked: str
    files: tuple[str, ...]

    def __str__(self) -> str:
        return self.repo

    def names(self) -> list[str]:
        return list(self.files)

    def find(self, name: str) -> Path | None:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if name not in self.files:
            return None
        try:
            path = try_to_load_from_cache(self.repo, name, revision=self.revision)
            by_name = try_to_load_from_cache(self.repo, name, revision=self.asked)
            if not isinstance(path, str) or path != by_name:
                # Asking by the branch's name records its commit for offline use. Asking again by
                # the commit costs no request unless the branch has just moved.
                hf_hub_download(self.repo, name, revision=self.asked)
                path = hf_hub_download(self.repo, name, revision=self.revision)
        except Exception as error:
            raise _explain(error, self.repo, self.asked) from error
        self._record_listing(name)
        return Path(path)

    def _record_listing(self, fetched: str) -> None:
        """Offline, only the listing tells a file that the repo lacks from one never fetched."""
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import tqdm

        class Silent(tqdm):
            def __init__(self, *arguments: object, **options: object) -> None:
                super().__init__(*arguments, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        if _cached_listing(self.repo, self.revision) is None:
            # A cache that cannot take it still serves while the hub answers.
            with suppress(Exception):
                only = glob.escape(fetched)
                snapshot_download(
                    self.repo, revision=self.revision, allow_patterns=only, tqdm_class=Silent
                )


@dataclass(frozen=True)
class CachedRepo:
    repo: str
    snapshot: Path
    # Why the hub cannot be asked.
    cause: str

    def __str__(self) -> str:
        return self.repo

    @property
    def revision(self) -> str:
        return self.snapshot.name

    def names(self) -> list[str]:
        fetched = (path for path in self.snapshot.rglob("*") if path.is_file())
        return _cached_listing(self.repo, self.revision) or sorted(
            path.relative_to(self.snapshot).as_posix() for path in fetched
        )

    def find(self, name: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repo, name, revision=self.revision)
        if isinstance(found, str):
            return Path(found)
        listing = _cached_listing(self.repo, self.revision)
        # Besides a path and None, the cache can answer that the hub once said there is none.
        if found is not None or (listing is not None and name not in listing):
            return None
        doubt = "has" if listing else "may have"
        raise SourceError(
            f"{self.repo} {doubt} a {name}, which is not in the hub's cache and cannot be fetched "
            f"({self.cause}); load it once online, or load {self.snapshot} to do without that file."
        )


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
