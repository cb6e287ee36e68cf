"""What a run may take over from an earlier one in its folder, and what it may replace.

Say a, b and c fill a shard each, a run stops at a bad record in c, and b is edited as c is mended:

    shard   receipt   its input's checksum   the next run
    0       yes       the same               keeps it
    1       yes       another                replaces it
    2       none                             makes it

A shard is replaced only for the files that it was made from: a wrong -o must not cost another
corpus's pack. So where the paths are new, shards must first prove that the content is the same.
"""

from collections.abc import Sequence
from typing import Any

from isotok.io import uris
from isotok.pack.manifest import InputEntry, Recipe, Shard
from isotok.pack.output import Output


def take_over(
    output: Output, earlier: Any, now: Recipe, units: int
) -> tuple[list[Shard | None], int]:
    """Each unit's earlier shard, and how many of them, from the first on, must be proofs."""
    if earlier is None:
        return [None] * units, 0
    if difference := _settings_difference(earlier, now):
        raise output.refusal(difference)
    # They may differ in the time that the chat template is told.
    now["settings"].update(earlier["settings"])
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
    return [output.receipt(unit) or listed.get(unit) for unit in range(units)], proofs


def _path(output: Output, earlier: Any, entry: InputEntry) -> str:
    """Where a manifest has only the name as it was typed, the working directory may have been
    another. That is risked only for a pack that waits for its input to be mended."""
    if "path" in entry or earlier.get("skipped_count") == 0 or entry["format"] == "texts":
        return entry.get("path", "")
    return output.path_to(uris.absolute(entry["name"]))


def _settings_difference(earlier: Any, now: Any) -> str | None:
    if earlier["tokenizer"]["hash"] != now["tokenizer"]["hash"]:
        return f"with another tokenizer ({earlier['tokenizer']['source']})"
    old, new = (
        {"format": recipe["format"], **recipe["settings"], **recipe["settings"].get("chat", {})}
        for recipe in (earlier, now)
    )
    if ("chat" in old) != ("chat" in new):
        return "with --chat" if "chat" in old else "without --chat"
    if old.get("template_xxh128") != new.get("template_xxh128"):
        return "with another chat template"
    for key, value in new.items():
        if key not in ("chat", "now") and old.get(key) != value:
            return f"with {key} {old.get(key)!r}, not {value!r}"
    return None


def _inputs_difference(earlier: Sequence[InputEntry], now: Sequence[InputEntry]) -> str | None:
    if len(earlier) != len(now):
        return f"from other inputs ({len(earlier):,} files, now {len(now):,})"
    for old, new in zip(earlier, now, strict=True):
        if old["bytes"] != new["bytes"]:
            return f"from {old['name']}, which held other text than {new['name']} does"
    return None
