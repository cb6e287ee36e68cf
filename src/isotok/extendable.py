"""Which tokenizers can take more tokens without loss."""

from dataclasses import replace

from isotok.compile.pre_tokenizers import model_spells_bytes
from isotok.errors import UnsupportedError
from isotok.formats.tokenizer_json.writer import as_tokenizer_json
from isotok.sarf import morpheme_map
from isotok.spec import Bpe, Spec


def why_not_extendable(spec: Spec) -> str | None:
    """A clause that follows the tokenizer's name."""
    model = spec.model
    if not isinstance(model, Bpe):
        return f"is a {type(model).__name__} tokenizer, and only BPE can be extended"
    if morpheme_map(spec) is not None:
        return "is a SARF tokenizer, whose map would have to grow too"
    if not (model_spells_bytes(spec) or model.byte_fallback) or model.prefix or model.suffix:
        return (
            "is neither a plain byte-level BPE nor one with byte fallback, so it cannot be "
            "extended without loss"
        )
    return None


def with_listed_merges(spec: Spec) -> Spec:
    """New merges need a list to join, so ranks or scores become what a tokenizer.json holds."""
    has_list = isinstance(spec.model, Bpe) and spec.model.merges is not None
    return spec if has_list else as_tokenizer_json(spec)


def is_extendable(skeleton: Spec) -> bool:
    """Without the vocabulary, since listing its merges is slow."""
    if why_not_extendable(skeleton):
        return False
    assert isinstance(skeleton.model, Bpe)
    try:
        with_listed_merges(replace(skeleton, model=replace(skeleton.model, vocab={})))
    except UnsupportedError:
        return False
    return True
