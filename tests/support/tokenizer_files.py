"""Small tokenizer files for the tests of formats, and the references that read them."""

import base64
import io
import json
from functools import cache
from itertools import product

from isotok.spec.byte_alphabet import ALPHABET

# Model-written.
TEXTS = [
    "",
    "Hello, world! It's 1234567 o'clock; we'LL see.",
    "  two  spaces \n\n and\ttabs \r\n at the end  \n",
    "नमस्ते दुनिया, 你好世界, مرحبا بالعالم, สวัสดี",
    "e\u0301 \ufb01 ½ İ 🙂👩\u200d🔬 \u00a0\u2028",
    "def f(x):\n        return x ** 2  # done\n",
    "a <s> b </s> [MASK] <mask> <|endoftext|> <extra_id_0> <|im_start|><|0.02|> c",
]
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


def byte_vocab(*tokens):
    return {token: n for n, token in enumerate([*ALPHABET, *tokens])}


def added(content, token_id=0, **flags):
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": token_id, "content": content, "special": True, **plain, **flags}


def document(**parts):
    """A byte-level tokenizer.json with two merges; `parts` replace its top-level fields."""
    model = {"type": "BPE", "vocab": byte_vocab("ab", "abc"), "merges": [["a", "b"], ["ab", "c"]]}
    base = {"version": "1.0", "pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL, "model": model}
    return base | parts


def rank_lines(*tokens):
    entries = [*(bytes([byte]) for byte in range(256)), *tokens]
    return b"".join(b"%s %d\n" % (base64.b64encode(token), n) for n, token in enumerate(entries))


def parse_ranks(path):
    pairs = map(bytes.split, path.read_bytes().splitlines())
    return {base64.b64decode(token): int(rank) for token, rank in pairs}


def tiktoken_of(path):
    """The reference's reading of what `convert` wrote to `path`."""
    import tiktoken

    arguments = json.loads(path.with_name(path.name + ".json").read_bytes())
    return tiktoken.Encoding("converted", mergeable_ranks=parse_ranks(path), **arguments)


def tekken_document(*tokens, controls=20):
    entries = [*(bytes([byte]) for byte in range(256)), *tokens, b"unused"]
    return {
        "config": {
            "pattern": r"\S+|\s+",
            "default_vocab_size": controls + len(entries) - 1,
            "default_num_special_tokens": controls,
            "version": "v3",
        },
        "vocab": [
            {"rank": n, "token_bytes": base64.b64encode(token).decode(), "token_str": None}
            for n, token in enumerate(entries)
        ],
    }


@cache
def sentencepiece_model(**options):
    import sentencepiece

    words = ["".join(letters) for letters in product("abc", "abde", "cdf")]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(" ".join(words[n::3]) for n in range(30)),
        model_writer=model,
        vocab_size=300 if options.get("byte_fallback") else 30,
        hard_vocab_limit=False,
        minloglevel=2,
        **{"normalization_rule_name": "identity", **options},
    )
    return model.getvalue()
