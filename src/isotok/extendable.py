"""Which tokenizers can take more tokens without loss."""

from isotok.compile.pre_tokenizers import model_spells_bytes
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
