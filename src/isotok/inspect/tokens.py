"""The text that each token stands for, and what a vocabulary is made of."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from isotok.spec import METASPACE, Bpe, Rewrite, Spec, WordPiece
from isotok.spec.byte_alphabet import BYTE_TOKENS, byte_of, level_bytes
from isotok.token_groups import is_fragment
from isotok.tokenizer import Tokenizer
from isotok.train.scripts import COMMON, script_of

T = TypeVar("T")


@dataclass(frozen=True)
class Makeup:
    tokens: int
    added: int
    # Of the tokens that are neither added nor partial.
    by_script: dict[str, int]
    by_length: dict[int, int]
    # Ids, and groups of ids.
    partial: list[int]
    duplicates: list[list[int]]
    equivalents: list[list[int]]
    variants: int


def token_texts(tokenizer: Tokenizer) -> dict[int, bytes]:
    """By id, with a space for the edge of a word, however the vocabulary spells that."""
    spec = tokenizer.spec
    model, tokens = spec.model, spec.tokens_by_id()
    if any(isinstance(step, Rewrite) for step in spec.normalizers):
        texts = {n: tokenizer.token_bytes(n) for n in tokens}
    elif spec.is_byte_level():
        texts = {n: level_bytes(token) for n, token in tokens.items()}
    elif isinstance(model, WordPiece):
        texts = {
            n: (
                token.removeprefix(model.prefix) if _continues(token, model) else f" {token}"
            ).encode()
            for n, token in tokens.items()
        }
    else:
        texts = {n: token.replace(METASPACE, " ").encode() for n, token in tokens.items()}
    if suffix := _suffix(spec).encode():
        texts |= {n: t.removesuffix(suffix) + b" " for n, t in texts.items() if t.endswith(suffix)}
    texts |= {token.id: token.content.encode() for token in reversed(spec.added_tokens)}
    if getattr(model, "byte_fallback", False):
        texts |= {n: byte_of(t) for n, t in tokens.items() if t in BYTE_TOKENS}
    return dict(sorted(texts.items()))


def _suffix(spec: Spec) -> str:
    """What ends a word, such as CLIP's </w>."""
    return spec.model.suffix if isinstance(spec.model, Bpe) else ""


def _continues(token: str, model: WordPiece) -> bool:
    return token.startswith(model.prefix) and token != model.prefix


def makeup(spec: Spec, texts: Mapping[int, bytes]) -> Makeup:
    added = {token.id for token in spec.added_tokens}
    partial = [n for n, text in texts.items() if is_fragment(text)]
    left_out = added.union(partial)
    whole = {n: text.decode() for n, text in texts.items() if n not in left_out}
    bare = str.removesuffix if _suffix(spec) else str.removeprefix
    words = [bare(text, " ") or text for text in whole.values()]
    equivalents = _groups(whole, lambda text: unicodedata.normalize("NFC", text))
    return Makeup(
        tokens=len(texts),
        added=len(added),
        by_script=_by_script(words),
        by_length=dict(sorted(Counter(map(len, words)).items())),
        partial=partial,
        duplicates=_groups(texts, bytes),
        equivalents=[ids for ids in equivalents if len({whole[n] for n in ids}) > 1],
        variants=len(set(whole.values())) - len({word.casefold() for word in words}),
    )


def _groups(texts: Mapping[int, T], key: Callable[[T], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for token_id, text in texts.items():
        groups[key(text)].append(token_id)
    return [ids for ids in groups.values() if len(ids) > 1]


def _by_script(words: list[str]) -> dict[str, int]:
    """Digits, punctuation and spaces belong to any script, so " don't" is Latin."""
    script = {char: script_of(char) for char in set("".join(words))}
    counts: Counter[str] = Counter()
    for word in words:
        found = set(map(script.__getitem__, word)) - {COMMON}
        counts["Mixed" if len(found) > 1 else found.pop() if found else COMMON] += 1
    return dict(counts.most_common())
