"""`Encoding`'s arguments for OpenAI's encodings, as `tiktoken_ext.openai_public` gives them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from isotok.formats.ranks import known
from isotok.formats.ranks.named import read_encoding
from isotok.spec import Bpe, split_patterns
from isotok.spec.byte_alphabet import unspell

ENDOFTEXT = "<|endoftext|>"
ENDOFPROMPT = "<|endofprompt|>"
FIM_PREFIX, FIM_MIDDLE, FIM_SUFFIX = (f"<|fim_{part}|>" for part in ("prefix", "middle", "suffix"))
r50k_pat_str = split_patterns.R50K

_STATED_SIZES = {"gpt2": 50_257, "r50k_base": 50_257, "p50k_base": 50_281}


@dataclass(frozen=True)
class Published:
    name: str

    def vocab(self) -> Mapping[str, int]:
        model = read_encoding(self.name).model
        assert isinstance(model, Bpe)
        return model.vocab

    def __call__(self) -> dict[str, Any]:
        entry = known.ENCODINGS[self.name]
        return {
            "name": self.name,
            "pat_str": entry.pattern,
            "mergeable_ranks": ranks_of(self.vocab()),
            "special_tokens": entry.special_tokens(),
        } | ({"explicit_n_vocab": _STATED_SIZES[self.name]} if self.name in _STATED_SIZES else {})


def ranks_of(vocab: Mapping[str, int]) -> dict[bytes, int]:
    return {unspell(token) or b"": rank for token, rank in vocab.items()}


# Programs add their own, or replace one to read its file from another place.
ENCODING_CONSTRUCTORS: dict[str, Callable[[], dict[str, Any]]] = {
    name: Published(name) for name in known.ENCODINGS
}
globals().update(ENCODING_CONSTRUCTORS)
