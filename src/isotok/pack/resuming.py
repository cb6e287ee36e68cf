"""What a run may take over from an earlier one in its folder, and what it may replace.

A shard is kept if the content that it was made from is unchanged, wherever that now lies. It is
replaced only for the files that it was made from: a wrong -o must not cost another corpus's pack.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from isotok.io import uris
from isotok.pack.manifest import InputEntry, Recipe, Shard
from isotok.pack.output import Output


class Earlier(NamedTuple):
    # For each unit.
    shards: list[Shard | None]
    # So many of them, from the first on, must prove that other files hold the same corpus.
    proofs: int = 0


def take_over(output: Output, earlier: Any, now: Recipe, units: int) -> Earlier:
    """Refuses a folder that was packed in another way."""
    if earlier is None:
        return Earlier([None] * units)
    if difference := _settings_difference(earlier, now):
        raise output.refusal(difference)
    old, new = earlier["inputs"], now["inputs"]
    by_path = {entry["path"]: entry for entry in new if "path" in entry}
    pairs = [(entry, by_path.get(_path(output, earlier, entry))) for entry in old]
    is_finished = "documents" in earlier
    if is_finished and all(found for _, found in pairs):
        proofs = 0
    elif is_finished:
        if difference := _inputs_difference(old, new):
            raise output.refusal(difference)
        proofs = units
    else:
        # A file may have been left out, or mended into a new one.
        proofs = 0 if any(found for _, found in pairs) else 1
    for entry, found in pairs if not proofs else zip(old, new, strict=False):
        if found and entry["format"] != found["format"]:
            raise output.refusal(
                f"from {entry['name']} as {entry['format']}, not {found['format']}"
            )
    listed = dict(enumerate(earlier.get("shards", ())))
    return Earlier([output.receipt(unit) or listed.get(unit) for unit in range(units)], proofs)


def _path(output: Output, earlier: Any, entry: InputEntry) -> str:
    """Where a manifest has only the name as it was typed, the working directory may have been
    another. That is risked only for a pack that waits for its input to be mended."""
    if "path" in entry or earlier.get("skipped_count") == 0 or entry["format"] == "texts":
        return entry.get("path", "")
    return output.path_to(uris.absolute(entry["name"]))


def _settings_difference(earlier: Any, now: Any) -> str | None:
    if earlier["tokenizer"]["hash"] != now["tokenizer"]["hash"]:
        return f"with another tokenizer ({earlier['tokenizer']['source']})"
    old, new = ({"format": recipe["format"], **recipe["settings"]} for recipe in (earlier, now))
    for key, value in new.items():
        if old.get(key) != value:
            return f"with {key} {old.get(key)!r}, not {value!r}"
    return None


def _inputs_difference(earlier: Sequence[InputEntry], now: Sequence[InputEntry]) -> str | None:
    if len(earlier) != len(now):
        return f"from other inputs ({len(earlier):,} files, now {len(now):,})"
    for old, new in zip(earlier, now, strict=True):
        if old["bytes"] != new["bytes"]:
            return f"from {old['name']}, which held other text than {new['name']} does"
    return None
