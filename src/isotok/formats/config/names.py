"""The customary names of special tokens (`eos_token` ...), for files that come without a class."""

from collections.abc import Mapping, Sequence

from isotok.spec import AddedToken

END_OF_TEXT = "<|endoftext|>"


def named(**texts: str) -> dict[str, str]:
    """From keywords such as `eos="</s>"`."""
    return {f"{name}_token": text for name, text in texts.items()}


GPT2_NAMES = named(bos=END_OF_TEXT, eos=END_OF_TEXT, unk=END_OF_TEXT)
BERT_NAMES = named(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
ROBERTA_NAMES = named(
    bos="<s>", eos="</s>", unk="<unk>", sep="</s>", pad="<pad>", cls="<s>", mask="<mask>"
)


def customary_names(added: Sequence[AddedToken]) -> Mapping[str, str]:
    """Those of the model that has exactly these special tokens."""
    special = {token.content for token in added if token.special}
    known = (GPT2_NAMES, BERT_NAMES, ROBERTA_NAMES)
    return next((names for names in known if special == set(names.values())), {})
