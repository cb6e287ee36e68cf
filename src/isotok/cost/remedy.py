"""The command that gives a tokenizer a larger vocabulary."""

import shlex
import subprocess
import sys
from pathlib import Path

from isotok.corpus.tables import parse_json, read_text
from isotok.cost.report import Remedy
from isotok.errors import IsotokError
from isotok.extendable import is_extendable
from isotok.sources.folder import MODEL_CONFIG
from isotok.sources.gguf_files import is_gguf
from isotok.spec import Spec

_ADDED = 1000


def remedy_for(spec: Spec) -> Remedy | None:
    """None for a tokenizer that neither command takes."""
    if not (spec.origin.files and is_extendable(spec)):
        return None
    return "adapt" if _is_trainable(spec) else "extend"


def _is_trainable(spec: Spec) -> bool:
    origin, main = spec.origin, Path(spec.origin.files[0])
    if Path(origin.source).name == main.name or is_gguf(main.name):
        return False
    # The hub's cache holds no weights until they are needed.
    if origin.revision is None and not any(main.parent.glob("*.safetensors")):
        return False
    try:
        config = parse_json(read_text(path := main.with_name(MODEL_CONFIG)), path)
    except IsotokError:
        return False
    if not isinstance(config, dict) or config.get("quantization_config"):
        return False
    classes = str(config.get("architectures"))
    return "ForCausalLM" in classes or "LMHeadModel" in classes


def corpus_name(lang: str) -> str:
    return f"more-{lang}.txt"


def command(remedy: Remedy, source: str, lang: str) -> str:
    # A path that starts with a dash would be read as an option.
    source = f"./{source}" if source.startswith("-") else source
    named = [source] if remedy == "adapt" else ["-t", source]
    options = ["--add", str(_ADDED), "-o", f"{remedy}ed-{lang}"]
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["isotok", remedy, *named, corpus_name(lang), *options])
