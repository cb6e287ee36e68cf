"""Keeping AutoTokenizer from rebuilding a saved pipeline.

Beside a config.json of type qwen2, it takes Qwen's class whatever tokenizer_config.json names, and
that class puts Qwen's own normaliser and pattern in place of the file's. It holds back only for a
folder that brings a class of its own. It then runs the file as written, with or without
`trust_remote_code`.
"""

from isotok import spec
from isotok.formats.config.classes import forced_by, forced_names, short_name
from isotok.spec import split_patterns

MODULE = "tokenization_as_saved.py"
SOURCE = b'''"""Runs tokenizer.json as written, where the model's type would change it."""

from transformers import PreTrainedTokenizerFast


class AsSavedTokenizer(PreTrainedTokenizerFast):
    pass
'''
SETTINGS = {"auto_map": {"AutoTokenizer": [None, "tokenization_as_saved.AsSavedTokenizer"]}}

_QWEN2_STEPS = (
    (spec.UnicodeForm("NFC"),),
    (spec.Split(spec.Pattern(split_patterns.QWEN, "oniguruma")), spec.ByteLevel()),
)


def is_needed(description: spec.Spec, model_type: str | None) -> bool:
    """`model_type` is that of the folder. The model may also be put there later."""
    other, model = description.config.other, description.model
    own = short_name(str(other.get("tokenizer_class")))
    forced = forced_by(model_type).name or (own if own in forced_names() else "")
    is_qwen2 = (
        (description.normalizers, description.pre_tokenizers) == _QWEN2_STEPS
        and isinstance(model, spec.Bpe)
        and model == spec.Bpe(model.vocab, model.merges)
    )
    if is_qwen2 and forced in ("", "Qwen2"):
        return False
    # One that was just trained belongs to no model yet, so it may end up beside any.
    is_new = not description.origin.files and "tokenizer_class" not in other
    return bool(forced) or is_new or other.get("auto_map") == SETTINGS["auto_map"]
