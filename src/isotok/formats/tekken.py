"""Mistral's tekken.json: ranks that follow a block of control tokens."""

import binascii
from dataclasses import replace

from isotok.errors import brief
from isotok.formats.config import Settings
from isotok.formats.config.tokens import wrapping
from isotok.formats.ranks.reader import check_bytes, rank_spec
from isotok.io.files import Fields
from isotok.spec import MISTRAL_COMMON, AddedToken, Config, Origin, Spec
from isotok.spec.byte_alphabet import spell

# Files up to version 7 may leave their control tokens to mistral-common, which has these.
_UNLISTED_VERSIONS = ("v1", "v2", "v3", "v7")
_UNLISTED_TOKENS = """
    <unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS]
    [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX]
    [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]
"""
_NAMES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>", "pad_token": "<pad>"}


def read(root: Fields, settings: Settings) -> Spec:
    stated = root.child("config")
    controls = stated.need("default_num_special_tokens", int)
    vocab = _vocab(root, controls, stated.need("default_vocab_size", int))
    names = _control_names(root, controls)
    added = [AddedToken(n, name, special=True, in_text=False) for n, name in enumerate(names)]
    spec = replace(
        rank_spec(vocab, stated.need("pattern", str), added),
        conventions=MISTRAL_COMMON,
        config=Config({name: text for name, text in _NAMES.items() if text in names}),
        origin=Origin(format="tekken.json", files=(str(root.path),)),
    )
    has_bos = "bos_token" in spec.config.named_tokens
    return replace(spec, post_processor=wrapping(spec, settings, bos=has_bos, eos=False))


def _vocab(root: Fields, first_id: int, size: int) -> dict[str, int]:
    """Only the start of the list is in use: as much as fills `size` ids."""
    listed = root.need("vocab", list)
    count = size - first_id
    if not 0 <= count <= len(listed) or first_id > len(listed) + 100_000:
        raise root.error(
            f"has {len(listed):,} tokens, which with {first_id:,} special ones do not make the "
            f"stated size of {size:,}",
            "vocab",
        )
    try:
        vocab = {
            spell(binascii.a2b_base64(entry["token_bytes"])): first_id + entry["rank"]
            for entry in listed[:count]
        }
    except (KeyError, TypeError, ValueError) as error:
        raise root.error("must give each token a rank and base64 token_bytes", "vocab") from error
    if list(vocab.values()) != list(range(first_id, size)):
        raise root.error("must list distinct tokens by rank, counting from 0", "vocab")
    check_bytes(vocab, root.path)
    return vocab


def _control_names(root: Fields, count: int) -> list[str]:
    if "special_tokens" in root:
        names = []
        for n, entry in enumerate(root.children("special_tokens")):
            if entry.need("rank", int) != n:
                raise entry.error(f"must be {n}, its place in the list", "rank")
            names.append(entry.need("token_str", str))
    elif (version := root.child("config").need("version", str)) in _UNLISTED_VERSIONS:
        names = _UNLISTED_TOKENS.split()
    else:
        raise root.error(f"is missing, and version {brief(version)} needs it", "special_tokens")
    names += [f"<SPECIAL_{n}>" for n in range(len(names), count)]
    if len(names) != count or len(set(names)) != count:
        raise root.error(f"must hold at most {count:,} tokens, all distinct", "special_tokens")
    return names
