"""The command that gives a tokenizer a larger vocabulary."""

import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Literal

from isotok.corpus.tables import parse_json, read_text
from isotok.errors import IsotokError, UnsupportedError
from isotok.extendable import why_not_extendable
from isotok.formats.tokenizer_json.writer import as_tokenizer_json
from isotok.spec import TOKENIZERS, Bpe, Spec

Remedy = Literal["adapt", "extend"]

_ADDED = 1000


def remedy_for(spec: Spec) -> Remedy | None:
    """None for a tokenizer that neither command takes."""
    if why_not_extendable(spec) or not spec.origin.files or not _is_savable(spec):
        return None
    return "adapt" if _is_trainable(spec) else "extend"


def _is_savable(spec: Spec) -> bool:
    """Both commands write a tokenizer.json, which holds no SentencePiece or Tekken file."""
    try:
        if spec.conventions != TOKENIZERS:
            as_tokenizer_json(replace(spec, model=Bpe({}, ())))
    except UnsupportedError:
        return False
    return True


def _is_trainable(spec: Spec) -> bool:
    origin, main = spec.origin, Path(spec.origin.files[0])
    if Path(origin.source).name == main.name:
        return False
    # The hub's cache holds no weights until they are needed.
    if origin.revision is None and not any(main.parent.glob("*.safetensors")):
        return False
    try:
        config = parse_json(read_text(path := main.with_name("config.json")), path)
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
