"""The tokenizer's files in a model's folder.

A saved tokenizer names the class that runs tokenizer.json as it is written. Some models need their
own class all the same.
"""

from isotok.formats.config.classes import stated_class
from isotok.formats.tokenizer_json.writer import tokenizer_config
from isotok.formats.writing import saved_form
from isotok.sources.folder import CONFIG
from isotok.spec import Spec


def tokenizer_files(spec: Spec, source: Spec, model_type: str) -> dict[str, bytes]:
    """The type of model has a say in the class."""
    files = saved_form(spec, model_type)
    stated = spec.config.other
    has_own_steps = (spec.normalizers, spec.pre_tokenizers) == (
        source.normalizers,
        source.pre_tokenizers,
    )
    # Without a tokenizer.json, only the class knows how to read the vocabulary.
    if CONFIG not in files or (has_own_steps and stated_class(stated).does_more):
        elsewhere = ("auto_map", "name_or_path", "fast_tokenizer_files")
        options = {
            k: v for k, v in stated.items() if k not in elsewhere and not k.endswith("_file")
        }
        files[CONFIG] = tokenizer_config(spec, options)
    return files
