"""The files that a pattern names, on disk or under a URI."""

import glob
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from isotok.io import storage, uris

# What Spark, Hadoop, macOS and Windows leave beside the data. `_temporary` holds the attempts of
# tasks, whole or not, which the job's output repeats.
LITTER = re.compile(
    r"_SUCCESS|_temporary|_(common_|spark_)?metadata|_(started|committed)_\w+|.*_\$folder\$"
    r"|__MACOSX|Thumbs\.db|desktop\.ini"
)
WILDCARD = re.compile(r"[*?[]")


def expanded(names: Iterable[str]) -> list[str]:
    """For what a shell passed on as it was, as on Windows. A name without a match stays."""
    # A file may be called part[1].txt.
    return [
        path for name in names for path in (_is_local_pattern(name) and _as_typed(name)) or [name]
    ]


def _as_typed(pattern: str) -> list[str]:
    """The matches, with the system's own separator."""
    return [match.replace("/", os.sep) for match in sorted(matching(pattern))]


def _is_local_pattern(name: str) -> bool:
    return bool(WILDCARD.search(name)) and "://" not in name and not os.path.lexists(name)


def litter_in(path: str) -> set[str]:
    return set(filter(LITTER.fullmatch, path.split("/")))


def matching(pattern: str) -> list[str]:
    if uri := uris.parse(pattern):
        root = WILDCARD.split(uri.path)[0].rpartition("/")[0]
        folder, wanted = uris.with_path(pattern, root), uri.path[len(root) + 1 :].split("/")
        paths = storage.files_under(folder)
        return [
            uris.join(folder, path)
            for path in paths
            if _matches(path.split("/"), wanted) and litter_in(path) <= set(wanted)
        ]
    named = litter_in(pattern)
    # Path takes no absolute pattern.
    matches = map(uris.as_local, glob.glob(pattern, recursive=True))  # noqa: PTH207
    return [match for match in matches if litter_in(match) <= named]


def _matches(names: list[str], patterns: list[str]) -> bool:
    if not patterns:
        return True
    if patterns[0] == "**":
        return any(_matches(names[skip:], patterns[1:]) for skip in range(len(names)))
    return bool(names) and fnmatchcase(names[0], patterns[0]) and _matches(names[1:], patterns[1:])
