"""Which of a folder's GGUF files hold a tokenizer, and where the hub's are kept without weights."""

import re
from pathlib import Path

_PART = re.compile(r"-\d{5}(?=-of-\d{5}\.gguf$)", re.IGNORECASE)
# What is published beside a model: its vision encoder, and the statistics for quantising it.
_COMPANION = re.compile(r"mmproj|(^|[.])imatrix[^-]*$|^[.]_", re.IGNORECASE)


def is_gguf(name: str) -> bool:
    return name.lower().endswith(".gguf")


def first_part(name: str) -> str:
    """Of a split model, only that one has the tokenizer."""
    return _PART.sub("-00001", name)


def model_files(names: list[str]) -> list[str]:
    files = (name for name in names if is_gguf(name) and not _COMPANION.search(name))
    return list(dict.fromkeys(map(first_part, files)))


def kept_metadata(snapshot: Path) -> Path:
    """The folder for one commit. In the snapshot itself, the hub's client would take a file that
    has only the metadata for the model.
    """
    return snapshot.parent.with_name(".gguf_metadata") / snapshot.name
