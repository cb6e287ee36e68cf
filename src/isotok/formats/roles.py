"""Which token plays which role (`eos_token` ...) where transformers leaves that to a class."""

from collections.abc import Mapping, Sequence
from typing import Any

from isotok.spec import AddedToken

ROLES = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
END_OF_TEXT = "<|endoftext|>"


def special_roles(**texts: str) -> dict[str, AddedToken]:
    """Tokens without ids yet, by role, from keywords such as `eos="</s>"`."""
    return {f"{role}_token": AddedToken(0, text, special=True) for role, text in texts.items()}


GPT2_ROLES = special_roles(bos=END_OF_TEXT, eos=END_OF_TEXT, unk=END_OF_TEXT)
BERT_ROLES = special_roles(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
ROBERTA_ROLES = special_roles(
    bos="<s>", eos="</s>", unk="<unk>", sep="</s>", pad="<pad>", cls="<s>"
) | {"mask_token": AddedToken(0, "<mask>", special=True, lstrip=True)}


def customary_roles(
    config: Mapping[str, Any], added: Sequence[AddedToken]
) -> dict[str, AddedToken]:
    """For a config that names no roles: those of the class with exactly these special tokens."""
    if not config.keys() & ROLES:
        special = {token.content for token in added if token.special}
        for roles in (GPT2_ROLES, BERT_ROLES, ROBERTA_ROLES):
            if special == {token.content for token in roles.values()}:
                return roles
    return {}
