"""The tokenizer's files in a model's folder.

A saved tokenizer names the class that runs tokenizer.json as it is written. Some models need their
own class all the same: NLLB's takes the source language, and Whisper's reads timestamps.
"""

from pathlib import Path

from isotok.checkpoint.libraries import quiet_transformers
from isotok.formats.config.classes import short_name
from isotok.formats.tokenizer_json.writer import tokenizer_config
from isotok.formats.writing import saved_files
from isotok.sources.folder import CONFIG
from isotok.spec import Spec

_OWN_SERVICES = {"set_src_lang_special_tokens", "set_prefix_tokens", "__call__"}


def tokenizer_files(spec: Spec, source: Spec, folder: Path) -> dict[str, bytes]:
    """`folder` holds config.json already, since the type of model has a say in the class."""
    files = {path.name: data for path, data in saved_files(spec, folder).items()}
    stated = spec.config.other
    has_own_steps = (spec.normalizers, spec.pre_tokenizers) == (
        source.normalizers,
        source.pre_tokenizers,
    )
    # Without a tokenizer.json, only the class knows how to read the vocabulary.
    if CONFIG not in files or (has_own_steps and _does_more(str(stated.get("tokenizer_class")))):
        elsewhere = ("auto_map", "name_or_path", "fast_tokenizer_files")
        options = {
            k: v for k, v in stated.items() if k not in elsewhere and not k.endswith("_file")
        }
        files[CONFIG] = tokenizer_config(spec, options)
    return files


def _does_more(class_name: str) -> bool:
    with quiet_transformers() as transformers:
        kind = getattr(transformers, f"{short_name(class_name)}Tokenizer", None)
        return (
            isinstance(kind, type)
            and issubclass(kind, transformers.TokenizersBackend)
            and not _OWN_SERVICES.isdisjoint(vars(kind))
        )
