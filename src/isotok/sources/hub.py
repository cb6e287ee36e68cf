"""A repo on the Hugging Face Hub, fetched one file at a time through the hub's own cache."""

import fnmatch
import glob
import os
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path, PureWindowsPath
from typing import Literal

from isotok.errors import IsotokError, SourceError
from isotok.io.atomic import write_all
from isotok.io.gguf import Metadata
from isotok.sources.downloads import cause_of, http_status, is_storage_error
from isotok.sources.folder import Folder, LocalFolder
from isotok.sources.gguf_files import is_gguf, kept_metadata
from isotok.sources.snapshots import cache_folder


@dataclass
class _Repo:
    name: str
    kind: Literal["model", "dataset"]
    # A branch, tag or commit.
    asked: str

    def __str__(self) -> str:
        return self.name

    def cached(self, cause: str) -> "_CachedRepo | None":
        from huggingface_hub import errors, snapshot_download

        look_up = partial(snapshot_download, local_files_only=True, allow_patterns=[])
        with suppress(OSError, errors.HFValidationError):
            path = Path(str(look_up(self.name, repo_type=self.kind, revision=self.asked)))
            listing = self.cached_listing(path.name)
            return _CachedRepo(self.name, self.kind, self.asked, path.name, path, listing, cause)
        return None

    def cached_listing(self, commit: str) -> list[str] | None:
        """All the files of a commit, fetched or not, if the cache has recorded them."""
        from huggingface_hub import errors, get_cached_repo_tree

        with suppress(errors.CachedRepoTreeNotFoundError):
            files = get_cached_repo_tree(self.name, repo_type=self.kind, revision=commit)
            return [file.path for file in files]
        return None


def open_repo(repo: str, revision: str | None) -> Folder:
    return _open(_Repo(repo, "model", revision or "main"))


def dataset_files(repo: str, pattern: str) -> tuple[list[Path], str]:
    """The files of a data set that match `pattern`, and their commit."""
    folder = _open(_Repo(repo, "dataset", "main"))
    if isinstance(folder, _LiveRepo):
        folder.prefetch(pattern)
    names = sorted(fnmatch.filter(folder.names(), pattern))
    if not names:
        raise SourceError(f"No file of {repo} matches {pattern}; give the path of a copy.")
    return list(filter(None, map(folder.find, names))), folder.revision


def _open(repo: _Repo) -> "_LiveRepo | _CachedRepo":
    """One request lists the repo and settles the commit; without an answer the cache serves."""
    from huggingface_hub import HfApi, constants, errors

    name, kind, asked = astuple(repo)
    try:
        timeout = constants.HF_HUB_ETAG_TIMEOUT
        info = HfApi().repo_info(name, repo_type=kind, revision=asked, timeout=timeout)
    except Exception as error:
        # The hub's HTTP library, and so the type of a network error, changes between its releases.
        cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else cause_of(error)
        if isinstance(error, errors.RevisionNotFoundError) or not (kept := repo.cached(cause)):
            raise _explain(error, repo) from error
        return kept
    folder = cache_folder(name, kind)
    kept = None if os.access(folder, os.W_OK) else repo.cached("the cache is read-only")
    if kept and kept.revision != info.sha:
        return kept  # The branch has moved, and a read-only cache cannot follow it.
    files = tuple(file.rfilename for file in getattr(info, "siblings", None) or ())
    return _LiveRepo(name, kind, asked, str(info.sha), files)


@dataclass
class _LiveRepo(_Repo):
    revision: str
    files: tuple[str, ...]
    has_found: bool = False

    def names(self) -> list[str]:
        return list(self.files)

    def find(self, name: str) -> Path | None:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if name not in self.files:
            return None
        if is_gguf(name):
            return self._gguf(name)
        cached = partial(try_to_load_from_cache, self.name, name, repo_type=self.kind)
        download = partial(hf_hub_download, self.name, name, repo_type=self.kind)
        try:
            path = cached(revision=self.revision)
            if not isinstance(path, str) or path != cached(revision=self.asked):
                # Asking by the branch's name records its commit for offline use. Asking again by
                # the commit costs no request unless the branch has just moved.
                download(revision=self.asked)
                path = str(download(revision=self.revision))
        except Exception as error:
            raise _explain(error, self) from error
        # Offline, only the listing tells a file that the repo lacks from one never fetched.
        if not self.has_found and self.cached_listing(self.revision) is None:
            self.prefetch(glob.escape(name))
        self.has_found = True
        return Path(path)

    def _gguf(self, name: str) -> Path:
        """The whole file if the cache has it, and else one with its metadata alone."""
        if (as_path := PureWindowsPath(name)).anchor or ".." in as_path.parts:
            raise SourceError(
                f"{self} lists the file {name!r}, which would lie outside its folder in the cache; "
                "use another repo."
            )
        snapshot = cache_folder(self.name, self.kind) / "snapshots" / self.revision
        path = LocalFolder(snapshot).find(name) or kept_metadata(snapshot) / name
        try:
            if not path.exists():
                metadata = Metadata(f"{self}/{name}", partial(self._read_part, name))
                write_all({path: metadata.as_file()})
        except Exception as error:
            if isinstance(error, IsotokError) and not is_storage_error(error.__cause__ or error):
                raise
            cause = error.__cause__ if isinstance(error, IsotokError) else None
            raise _explain(cause or error, self) from error
        # For offline use, the cache must know the commit that was asked for, and its files.
        with suppress(OSError):
            snapshot.mkdir(parents=True, exist_ok=True)
        if not (kept := self.cached("")) or kept.revision != self.revision or not kept.listing:
            self.prefetch([], self.asked)
        return path

    def _read_part(self, name: str, start: int, size: int) -> bytes:
        from huggingface_hub import constants, get_session, hf_hub_url
        from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

        url = hf_hub_url(self.name, name, revision=self.revision)
        wanted = {"Range": f"bytes={start}-{start + size - 1}", "Accept-Encoding": "identity"}
        with get_session().stream(
            "GET",
            url,
            headers=build_hf_headers() | wanted,
            follow_redirects=True,
            timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
        ) as answer:
            if answer.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return b""
            hf_raise_for_status(answer)
            # A mirror may ignore the range. It is then cut off once it has sent enough.
            skipped = 0 if answer.status_code == HTTPStatus.PARTIAL_CONTENT else start
            data = bytearray()
            for chunk in answer.iter_bytes():
                data += chunk
                if len(data) >= skipped + size:
                    break
        return bytes(data[skipped:])

    def prefetch(self, pattern: str | list[str], revision: str | None = None) -> None:
        """Caches the repo's listing, and matching files side by side. `find` explains a failure."""
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import tqdm

        class Silent(tqdm):
            def __init__(self, *arguments: object, **options: object) -> None:
                super().__init__(*arguments, **{**options, "disable": True})  # type: ignore[no-untyped-call]

        with suppress(Exception):
            snapshot_download(
                self.name,
                repo_type=self.kind,
                revision=revision or self.revision,
                allow_patterns=pattern,
                tqdm_class=Silent,
            )


@dataclass
class _CachedRepo(_Repo):
    revision: str
    snapshot: Path
    listing: list[str] | None
    # Why the hub cannot be asked.
    cause: str

    def names(self) -> list[str]:
        fetched = (path for path in self.snapshot.rglob("*") if path.is_file())
        return self.listing or sorted(
            path.relative_to(self.snapshot).as_posix() for path in fetched
        )

    def find(self, name: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.name, name, repo_type=self.kind, revision=self.revision)
        if isinstance(found, str):
            return Path(found)
        if kept := LocalFolder(kept_metadata(self.snapshot)).find(name):
            return kept
        # Besides a path and None, the cache can answer that the hub once said there is none.
        if found is not None or (self.listing is not None and name not in self.listing):
            return None
        raise SourceError(
            f"{self} {'has' if self.listing else 'may have'} a {name}, which is not in the hub's "
            f"cache and cannot be downloaded ({self.cause}); load it once online, or load "
            f"{(self.snapshot / name).parent} to do without that file."
        )


def _explain(error: BaseException, repo: _Repo) -> SourceError:
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    name, status = repo.name, http_status(error)
    # A tokenizer's name is the user's own, and may be a mistyped path.
    subject = f"{name} is no file or folder, and" if repo.kind == "model" else name
    if is_storage_error(error):
        return SourceError(
            f"{name} cannot be downloaded into the hub's cache ({error}); set HF_HOME to a folder "
            "that can be written, or give the path of a copy."
        )
    if isinstance(error, errors.HFValidationError):
        return SourceError(f"{subject} not a valid hub name; give a path, or owner/name.")
    if isinstance(error, errors.GatedRepoError):
        page = name if repo.kind == "model" else f"datasets/{name}"
        return SourceError(
            f"{name} is gated; ask for access at https://huggingface.co/{page}, then set HF_TOKEN "
            "or run `hf auth login`."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return SourceError(f"{name} has no revision {repo.asked!r}; give a branch, tag or commit.")
    if isinstance(error, errors.OfflineModeIsEnabled):
        return SourceError(
            f"{subject} is not in the hub's cache; unset HF_HUB_OFFLINE to download it."
        )
    if status in (401, 403, 404):
        at = "" if repo.asked == "main" else f" at revision {repo.asked!r}"
        return SourceError(
            f"{subject} cannot be downloaded: the hub does not serve it{at} (HTTP {status}); "
            "check the name, or set HF_TOKEN if the repo is private or gated."
        )
    return SourceError(
        f"{subject} is not in the hub's cache and cannot be downloaded ({cause_of(error)}); check "
        "the network, or give the path of a copy."
    )
