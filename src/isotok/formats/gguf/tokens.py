"""A GGUF file's tokens and their types, with what llama.cpp changes of those as it loads them."""

from collections import Counter
from enum import IntEnum

from isotok import spec
from isotok.errors import UnsupportedError, brief
from isotok.io.gguf import Metadata

PREFIX = "tokenizer.ggml."


class Kind(IntEnum):
    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


# Control tokens whatever their type.
_ENDINGS = (
    *("<|eot_id|>", "<|eom_id|>", "<|im_end|>", "<|end|>", "<|endoftext|>", "<|end_of_text|>"),
    *("<|return|>", "<|call|>", "<|calls|>", "<|flush|>", "<end_of_turn>", "<end_of_utterance>"),
    *("</s>", "<EOT>", "_<EOT>", "[EOT]", "[EOS]", "<eos>", "<turn|>", "<|tool_response>"),
    "<\uff5cend\u2581of\u2581sentence\uff5c>",
)
# So is one of each row, unless the file has an id under one of the row's names.
_INFILLING = {
    ("fim_pre", "prefix"): (
        *("<|fim_prefix|>", "<fim-prefix>", "<fim_prefix>", "<\uff5cfim\u2581begin\uff5c>"),
        *("<PRE>", "\u2581<PRE>", "<|code_prefix|>", "<|prefix|>"),
    ),
    ("fim_suf", "suffix"): (
        *("<|fim_suffix|>", "<fim-suffix>", "<fim_suffix>", "<\uff5cfim\u2581hole\uff5c>"),
        *("<SUF>", "\u2581<SUF>", "<|code_suffix|>", "<|suffix|>"),
    ),
    ("fim_mid", "middle"): (
        *("<|fim_middle|>", "<fim-middle>", "<fim_middle>", "<\uff5cfim\u2581end\uff5c>"),
        *("<MID>", "\u2581<MID>", "<|code_middle|>", "<|middle|>"),
    ),
    ("fim_pad",): ("<|fim_pad|>", "<fim-pad>", "<fim_pad>", "<PAD>", "[PAD]"),
    ("fim_rep",): ("<|fim_repo|>", "<|repo_name|>", "<fim-repo>", "<REPO>", "<reponame>"),
    ("fim_sep",): ("<|file_sep|>",),
}
# User-defined whatever their type, so that gpt-oss's answers show them.
_CHANNEL_MARKUP = ("<|channel|>", "<|message|>", "<|start|>", "<|constrain|>")
FOUND_IN_TEXT = (Kind.UNKNOWN, Kind.CONTROL, Kind.USER_DEFINED)


class Tokens:
    def __init__(self, metadata: Metadata) -> None:
        self.metadata = metadata
        self.texts = texts = metadata.texts(PREFIX + "tokens") or []
        if not texts:
            raise metadata.damaged("names a tokenizer but has no tokens")
        if "" in texts:
            texts[:] = [text or f"[EMPTY_{n}]" for n, text in enumerate(texts)]
        self.vocab = dict(zip(texts, range(len(texts)), strict=True))
        if len(self.vocab) < len(texts):
            raise metadata.damaged(
                f"has the token {brief(Counter(texts).most_common(1)[0][0])} twice"
            )
        types = metadata.integers(PREFIX + "token_type")
        if types is not None and len(types) < len(texts):
            raise metadata.damaged("has fewer token types than tokens")
        # Of the tokens that are not normal.
        self.kinds = {n: kind for n, kind in enumerate((types or ())[: len(texts)]) if kind != 1}

    def scores(self) -> list[float]:
        scores = self.metadata.floats(PREFIX + "scores")
        if scores is not None and len(scores) < len(self.texts):
            raise self.metadata.damaged("has fewer scores than tokens")
        return list(scores[: len(self.texts)]) if scores else [0.0] * len(self.texts)

    def ids(self, *kinds: Kind) -> list[int]:
        return [n for n, kind in self.kinds.items() if kind in kinds]

    def stated_id(self, name: str) -> int | None:
        """An id past the vocabulary counts as none."""
        token_id = self.metadata.number(f"{PREFIX}{name}_token_id")
        return token_id if token_id is not None and 0 <= token_id < len(self.texts) else None

    def added(self) -> tuple[spec.AddedToken, ...]:
        """Those that are found in a text before the model runs, and the silent ones."""
        kinds = self.kinds | self._corrected_kinds()
        left, keeps_right = self._stripping()
        added = []
        for n, kind in sorted(kinds.items()):
            text = self.texts[n]
            if kind in FOUND_IN_TEXT:
                # llama.cpp may make a control token user-defined just to print it.
                special = kind != Kind.USER_DEFINED or self.kinds.get(n) == Kind.CONTROL
                rstrip = keeps_right is not None and text not in keeps_right
                added.append(spec.AddedToken(n, text, special, lstrip=text == left, rstrip=rstrip))
            elif kind not in (Kind.NORMAL, Kind.BYTE):
                added.append(spec.AddedToken(n, text, in_text=False, silent=True))
        return tuple(added)

    def unsupported(self, feature: str) -> UnsupportedError:
        return UnsupportedError(
            f"{self.metadata.name} has {feature}, so isotok cannot give llama.cpp's ids; load the "
            "model's tokenizer.json."
        )

    def _corrected_kinds(self) -> dict[int, int]:
        vocab = self.vocab
        kinds = dict.fromkeys(_ENDINGS, Kind.CONTROL)
        for names, texts in _INFILLING.items():
            if any(self.stated_id(name) is not None for name in names):
                continue
            held = [text for text in texts if text in vocab]
            if len(held) == 1:
                kinds[held[0]] = Kind.CONTROL
            elif any(self.kinds.get(vocab[text]) not in FOUND_IN_TEXT for text in held):
                raise self.unsupported(
                    f"the tokens {' and '.join(held)}, of which the order of a hash table makes "
                    "one a control token"
                )
        kinds |= dict.fromkeys(_CHANNEL_MARKUP, Kind.USER_DEFINED)
        # Gemma 4's is a tag of HTML.
        if "<|tool_response>" in vocab:
            kinds["</s>"] = Kind.NORMAL
        return {vocab[text]: kind for text, kind in kinds.items() if text in vocab}

    def _stripping(self) -> tuple[str | None, tuple[str, ...] | None]:
        """The token that strips to its left; and if most strip to their right, those that do not.

        No key says so: llama.cpp goes by the model's names.
        """
        name, architecture, pre_tokenizer = (
            self.metadata.text(key) or ""
            for key in ("general.name", "general.architecture", PREFIX + "pre")
        )
        if any(f"jina-v2-{part}" in pre_tokenizer for part in ("de", "es", "code")) or any(
            part in architecture for part in ("nomic-bert-moe", "jina-bert-v3")
        ):
            return "<mask>", None
        if "phi-3" in name.lower() or "phi3" in name.lower():
            return None, ("<unk>", "<s>", "<|endoftext|>")
        return "[MASK]" if "modern-bert" in name.lower() else None, None
