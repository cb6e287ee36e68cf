"""What the hub's cache holds of a repo's present commit, found without the hub's client.

Importing that client takes longer than a whole warm start.
"""

import re
import sys
from pathlib import Path

from isotok.errors import SourceError
from isotok.sources.folder import LocalFolder
from isotok.sources.gguf_files import kept_metadata

# An answer that takes longer is left to the client, which waits as long as the user has set.
_TIMEOUT_SECONDS = 3
_COMMIT = re.compile("[0-9a-f]{40}")


class _Snapshot(LocalFolder):
    def find(self, name: str) -> Path | None:
        return super().find(name) or LocalFolder(kept_metadata(self.path)).find(name)


def cache_folder(repo: str, kind: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"{kind}s--{repo.replace('/', '--')}")


def fetched_repo(repo: str, revision: str | None) -> LocalFolder:
    """It may lack files that the repo has. A SourceError leaves the matter to the client."""
    from huggingface_hub import constants

    cached, commit = cache_folder(repo, "model"), revision or "main"
    try:
        if not _COMMIT.fullmatch(commit):
            branch, commit = commit, (cached / "refs" / commit).read_text()
            if not constants.HF_HUB_OFFLINE:
                _check_current(constants.ENDPOINT, repo, branch, commit)
    except (OSError, ValueError) as error:
        raise SourceError(f"{repo} needs the hub's client.") from error
    return _Snapshot(cached / "snapshots" / commit, commit)


def _check_current(endpoint: str, repo: str, branch: str, commit: str) -> None:
    # A client that is imported already costs nothing, and may have been set up with a proxy.
    if "huggingface_hub.hf_api" in sys.modules:
        raise SourceError
    from http.client import HTTPException
    from urllib.parse import quote
    from urllib.request import urlopen

    import orjson

    url = f"{endpoint}/api/models/{quote(repo)}/revision/{quote(branch, safe='')}?expand=sha"
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as answer:
            is_current = orjson.loads(answer.read())["sha"] == commit
    except (HTTPException, KeyError, TypeError):
        is_current = False
    if not is_current:
        raise SourceError
